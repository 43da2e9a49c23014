//! Standard output. A bare WebAssembly module has none, so there the text is left in memory, where
//! `run.mjs` finds it by the mark in front.

use std::sync::Mutex;

const MARK: &[u8] = b"\xffconsole\xff";
const CAPACITY: usize = 1 << 16;

/// The mark and the text, followed by zeros.
static BUFFER: Mutex<[u8; CAPACITY]> = Mutex::new({
    let mut bytes = [0; CAPACITY];
    bytes.split_at_mut(MARK.len()).0.copy_from_slice(MARK);
    bytes
});

pub fn print(line: &str) {
    if cfg!(target_os = "unknown") {
        let (mut buffer, line) = (BUFFER.lock().unwrap(), format!("{line}\n"));
        let end = buffer.iter().position(|&byte| byte == 0).unwrap();
        buffer[end..][..line.len()].copy_from_slice(line.as_bytes());
    } else {
        println!("{line}");
    }
}

pub fn show_panics() {
    if cfg!(target_os = "unknown") {
        std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
    }
}
