"""Holds plain functions over arrays: no models and no database."""
