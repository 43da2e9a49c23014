//! Prints a line of checksums for each sample, and for parts of the libraries that no sample reaches.
//! `.ci/platforms` compares the lines between platforms.
//!
//! It is one program that reads no clock, file or argument, so that it runs in WebAssembly too.

#![allow(dead_code, reason = "only the samples' binaries call their `main`")]

mod console;
mod libraries;
mod runs;

fn main() {
    console::show_panics();
    runs::print_all();
    libraries::print_all();
}
