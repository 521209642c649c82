mod dump;
mod errors;
mod json;
mod limits;
mod mutations;
mod native;
mod suite;
