//! Terraform's types and values, with conversion and unification.
