//! Holds back Ctrl-C while files are being written.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::{consts, flag, low_level};

const SIGNALS: &[c_int] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
];

/// A signal that would end the process does so only after `work`, which so leaves no temporary file behind.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let is_done = Arc::new(AtomicBool::new(false));
    let received = Arc::new(AtomicUsize::new(0));
    for &signal in SIGNALS {
        // Where no handler can be set, the work is still worth doing.
        _ = flag::register_conditional_default(signal, is_done.clone());
        _ = flag::register_usize(signal, received.clone(), signal as usize);
    }
    let result = work();
    is_done.store(true, Ordering::SeqCst);
    if let signal @ 1.. = received.load(Ordering::SeqCst) {
        _ = low_level::emulate_default_handler(signal as c_int);
    }
    result
}
