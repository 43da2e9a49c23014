//! Lets the fuzzer choose the operations of a trial of the whole API. The first byte says which trial.

#![no_main]

#[path = "../../tests/tests/data_model/trial/mod.rs"]
mod trial;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((first, choices)) = bytes.split_first() {
        let run = if first % 2 == 0 { trial::run } else { trial::relations::run };
        run(choices, 1 + choices.len() % 2);
    }
});
