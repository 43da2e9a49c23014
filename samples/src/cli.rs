//! The command line of a sample: common arguments, and failures as one line.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser};
use ecs_core::World;

/// What a sample returns.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The arguments that every sample takes. Include them with `#[command(flatten)]`.
#[derive(Args, Clone, Copy, Debug)]
pub struct RunArgs {
    /// Frames of 1/60 s to run [default: 600, or with a window or --remote until it is stopped]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub frames: Option<u32>,

    /// Threads to run jobs on, the main one included [default: one per core]
    #[arg(long, value_name = "N", value_parser = count(World::MAX_THREADS), allow_negative_numbers = true)]
    pub threads: Option<usize>,

    /// Open no window. Only a build with `--features window` opens one
    #[arg(long)]
    pub headless: bool,

    /// Run in real time, and serve the world to Blender or an inspector on this port of 127.0.0.1.
    /// They look at 15702, and 0 takes a free one
    #[cfg(not(target_family = "wasm"))]
    #[arg(long, value_name = "PORT", allow_negative_numbers = true)]
    pub remote: Option<u16>,
}

impl RunArgs {
    /// An empty world with the threads that were asked for.
    pub fn world(&self) -> World {
        self.threads.map_or_else(World::new, World::with_threads)
    }
}

/// Parses a number from 1 to `most`.
pub fn count(most: usize) -> RangedU64ValueParser<usize> {
    (1..=most as u64).into()
}

/// The body of `main`: parses the arguments, and calls `sample` with them and standard output.
///
/// Any failure becomes one line on standard error. The exit code is then 2 for a mistake in the
/// arguments, and 1 otherwise.
pub fn run<A: Parser>(sample: impl FnOnce(A, &mut dyn Write) -> Outcome) -> ExitCode {
    let args = match A::try_parse() {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            let text = mistake.to_string();
            let cause = text
                .split("\n\n")
                .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
            report("error", cause.collect::<Vec<_>>().join("\n").trim_start_matches("error: "));
            return ExitCode::from(2);
        }
    };
    let isa = ecs_core::Isa::current().map_err(Into::into);
    let mut out = BufWriter::new(Output(io::stdout().lock()));
    match isa.and_then(|_| sample(args, &mut out)).and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report("error", &error.to_string());
            ExitCode::FAILURE
        }
    }
}

/// Prints `level: message` as one line on standard error.
pub fn report(level: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(str::trim).collect();
    // If standard error is closed too, there is nobody left to tell.
    _ = writeln!(io::stderr(), "{level}: {}", lines.join("; "));
}

/// Standard output, with errors that say so.
struct Output(io::StdoutLock<'static>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(unwritable)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(unwritable)
    }
}

fn unwritable(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to standard output: {error}"))
}
