//! A generated crate on disk, and the cargo commands that build and run it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use wait4::Wait4;

use crate::name;
use crate::source::Framework;

const BENCHES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(Clone, Copy, ValueEnum)]
pub enum Profile {
    Dev,
    Release,
}

pub struct Project {
    folder: PathBuf,
    framework: Framework,
    profile: String,
}

impl Project {
    /// Leaves a crate whose dependencies are downloaded, with nothing built for `profile`.
    pub fn create(parent: &Path, framework: Framework, profile: Profile) -> Result<Self> {
        let folder = parent.join(name(framework));
        fs::create_dir_all(folder.join("src"))
            .with_context(|| format!("cannot create {}", folder.display()))?;
        fs::write(folder.join("Cargo.toml"), manifest(framework))?;
        fs::copy(Path::new(BENCHES).join("Cargo.lock"), folder.join("Cargo.lock"))?;
        fs::write(folder.join("src/main.rs"), "")?;

        let project = Self { folder, framework, profile: name(profile) };
        project.cargo(&["fetch"])?;
        project.cargo(&["clean", "--profile", &project.profile])?;
        Ok(project)
    }

    /// Writes the program and builds it. cargo leaves its own timings in the target folder.
    pub fn build(&self, edited: bool) -> Result<Cost> {
        fs::write(self.folder.join("src/main.rs"), self.framework.source(edited))?;
        self.cargo(&["build", "--offline", "--timings", "--profile", &self.profile])
    }

    /// Returns the checksum that the program prints.
    pub fn run(&self) -> Result<String> {
        let mut command = self.command(&["run", "--offline", "--profile", &self.profile]);
        let output = command.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "the program in {} failed", self.folder.display());
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }

    fn cargo(&self, args: &[&str]) -> Result<Cost> {
        let start = Instant::now();
        let exit = self.command(args).spawn().context("cannot start cargo")?.wait4()?;
        ensure!(exit.status.success(), "`cargo {}` failed in {}", args[0], self.folder.display());
        Ok(Cost { clock: start.elapsed(), processor: exit.rusage.utime + exit.rusage.stime })
    }

    /// A shared target folder or a compiler cache would make a clean build less than clean.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("cargo");
        command.arg("--quiet").args(args).current_dir(&self.folder);
        command.env("CARGO_TARGET_DIR", "target").env("CARGO_BUILD_BUILD_DIR", "target");
        command.env("RUSTC_WRAPPER", "");
        command
    }
}

/// The benchmark's lock file picks the versions.
fn manifest(framework: Framework) -> String {
    let dependency = match framework {
        Framework::Ours => {
            format!("ecs-core = {{ path = {:?} }}", format!("{BENCHES}/../ecs-core"))
        }
        Framework::Bevy => "bevy_ecs = { version = '*', default-features = false, \
                            features = ['std', 'async_executor', 'multi_threaded'] }"
            .to_owned(),
        Framework::BevyDefault => {
            "bevy_ecs = { version = '*', features = ['multi_threaded'] }".to_owned()
        }
    };
    format!(
        "[package]\nname = 'game'\nedition = '2024'\n\n[workspace]\n\n[dependencies]\n{dependency}\n"
    )
}

pub struct Cost {
    clock: Duration,
    processor: Duration,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} ({:.1})", self.clock.as_secs_f64(), self.processor.as_secs_f64())
    }
}
