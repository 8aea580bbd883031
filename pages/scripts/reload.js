// Loads the page afresh, which shows the sign-in form to somebody who has signed out.
export default function () {
  location.reload();
}
