//! Times the build of a generated program, for the framework and for bevy_ecs.
//!
//! [`program`] says what the program does, [`source`] spells it for a framework
//! and [`project`] builds and runs it.

mod program;
mod project;
mod source;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::project::{Profile, Project};
use crate::source::Framework;

/// Times the clean build of a program with 100 components and 100 systems, and
/// the rebuild after a one-line edit to one system.
#[derive(Parser)]
struct Args {
    /// The frameworks to build the program for
    #[arg(long, value_delimiter = ',', default_value = "ours,bevy")]
    framework: Vec<Framework>,

    /// The stock profiles to build with
    #[arg(long, value_delimiter = ',', default_value = "dev,release")]
    profile: Vec<Profile>,

    /// Keep the crates here, each in a folder named after its framework [default: a temporary folder]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let temporary = tempfile::tempdir()?;
    match measure(&args, args.keep.as_deref().unwrap_or(temporary.path())) {
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => Ok(()),
        outcome => outcome,
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

fn measure(args: &Args, folder: &Path) -> Result<()> {
    let mut out = io::stdout();
    writeln!(out, "| Profile | Framework | Clean build | Rebuild after an edit | Checksum |")?;
    writeln!(out, "| --- | --- | --- | --- | --- |")?;
    let mut first = None;
    for &profile in &args.profile {
        for &framework in &args.framework {
            let project = Project::create(folder, framework, profile)?;
            let (clean, before) = (project.build(false)?, project.run()?);
            let (rebuild, after) = (project.build(true)?, project.run()?);
            ensure!(before != after, "the edit did not change the checksum, {before}");

            let (profile, framework) = (name(profile), name(framework));
            writeln!(out, "| {profile} | {framework} | {clean} | {rebuild} | {after} |")?;
            let checksums = [before, after];
            let expected = first.get_or_insert_with(|| checksums.clone());
            ensure!(checksums == *expected, "the checksums are {checksums:?}, not {expected:?}");
        }
    }
    Ok(writeln!(out, "\nSeconds on the clock, with the processor time of all cores in brackets.")?)
}

/// What the command line calls `value`.
fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is hidden").get_name().to_owned()
}
