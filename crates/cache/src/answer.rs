//! What each request led to. An answer is written after the entry that it names.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::request::RequestKey;
use crate::{Cache, Miss, sealed};

#[derive(Serialize, Deserialize)]
enum Answer {
    /// The name of a package or a schema.
    Entry(String),
    Failure(String),
}

impl Cache {
    /// Keeps the cause for `coverage`. It does not replace an earlier success.
    pub fn record_failure(&self, key: &RequestKey, cause: &str) -> io::Result<()> {
        if self.entry_name(key).is_ok() {
            return Ok(());
        }
        self.write_answer(key, &Answer::Failure(cause.to_owned()))
    }

    pub(crate) fn record_entry(&self, key: &RequestKey, name: &str) -> io::Result<()> {
        self.write_answer(key, &Answer::Entry(name.to_owned()))
    }

    pub(crate) fn entry_name(&self, key: &RequestKey) -> Result<String, Miss> {
        match sealed::read_record(&self.answer_path(key))? {
            Answer::Entry(name) => Ok(name),
            Answer::Failure(cause) => Err(Miss::Failed(cause)),
        }
    }

    fn write_answer(&self, key: &RequestKey, answer: &Answer) -> io::Result<()> {
        self.write_sealed(&self.answer_path(key), &sealed::encode(answer)?)
    }

    fn answer_path(&self, key: &RequestKey) -> PathBuf {
        self.directory.join("answers").join(&key.0)
    }
}
