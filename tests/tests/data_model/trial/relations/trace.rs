//! The last operations of a trial, which are printed if it fails.

use std::collections::VecDeque;

const LINES: usize = 30;

#[derive(Default)]
pub struct Trace(VecDeque<String>);

impl Trace {
    pub fn note(&mut self, line: std::fmt::Arguments<'_>) {
        if self.0.len() == LINES {
            self.0.pop_front();
        }
        self.0.push_back(line.to_string());
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.iter().for_each(|line| eprintln!("{line}"));
        }
    }
}
