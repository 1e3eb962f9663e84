"""The rules, each written once. Pure: values in, refusals out."""
