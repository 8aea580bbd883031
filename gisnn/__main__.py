from gisnn.launcher import main

main()
