//! Lets the fuzzer choose the operations of a trial of the whole API.

#![no_main]

#[path = "../../tests/tests/data_model/trial/mod.rs"]
mod trial;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| trial::run(bytes, 1 + bytes.len() % 2));
