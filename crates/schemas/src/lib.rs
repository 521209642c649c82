//! Provider schemas, built in or given by the user.
