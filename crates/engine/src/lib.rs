//! Runs rules over modules: the walk, configuration, severity, suppressions and fixes.
