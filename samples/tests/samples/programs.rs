//! The samples' binaries, run as a user runs them.

use std::process::Command;

fn output(program: &str, args: &str, isa: &str) -> String {
    let mut command = Command::new(program);
    let output = command.args(args.split_whitespace()).env("ECS_ISA", isa).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{args}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn assert_repeatable(program: &str, args: &str) {
    let checksum = |threads: usize, isa| {
        let printed = output(program, &format!("{args} --threads {threads}"), isa);
        let last = printed.lines().last().and_then(|line| line.strip_prefix("checksum "));
        u64::from_str_radix(last.expect("the last line is the checksum"), 16).unwrap()
    };
    let expected = checksum(1, "baseline");
    for isa in ["baseline", "avx2", "avx512"] {
        for threads in [1, 2, 8] {
            assert_eq!(checksum(threads, isa), expected, "{args} on {threads} threads with {isa}");
        }
    }
}

mod checksum_is_the_same_on_any_threads_and_instruction_set {
    macro_rules! programs {
        ($($name:ident: $($args:literal),+;)*) => {$(
            #[test]
            fn $name() {
                let program = env!(concat!("CARGO_BIN_EXE_", stringify!($name)));
                $(super::assert_repeatable(program, $args);)+
            }
        )*};
    }

    programs! {
        main_thread: "--frames 50";
        job_entity: "--frames 50", "--frames 50 --stretch";
        job_chunk: "--frames 50";
        aspects: "--frames 50";
        prefabs: "--frames 30";
        reparenting: "--frames 100";
        enableable: "--frames 100";
        game_object_sync: "--frames 50";
        custom_transforms: "--frames 50";
        velocity_batch: "--frames 20";
        destroy_dead:
            "--frames 2 --playback at-once",
            "--frames 2 --playback end-simulation",
            "--frames 2 --playback own-point";
        shared_filter: "--frames 20";
        write_groups: "--frames 2";
        execute_toggles: "--frames 50 --run main-thread,job-entity,job-chunk,aspects";
        cross_query: "--frames 90";
        random_spawn: "--frames 30";
        fixed_timestep: "--frames 320 --rate 30";
        state_change:
            "--frames 64 --size 40 --mode value",
            "--frames 64 --size 40 --mode structural",
            "--frames 64 --size 40 --mode enableable";
        closest_target:
            "--frames 3 --units 400 --targets 300 --search brute-force",
            "--frames 3 --units 400 --targets 300 --search sorted",
            "--frames 3 --units 400 --targets 300 --search tree";
        boids: "--frames 8 --boids 2000";
        tower_defence: "--frames 600";
    }

    #[cfg(feature = "ggrs")]
    programs! {
        rollback: "--frames 60 --loss 0";
    }
}

/// It goes through the binary, because here `bootstrap` would find every sample's systems.
#[test]
fn execute_toggles_runs_just_the_samples_that_are_ticked() {
    for (ticked, expected) in [
        ("", "[0.00, 0.00, 0.00], turned by 0 degrees"),
        ("main-thread", "[0.00, 0.00, 0.00], turned by 96 degrees"),
        ("job-chunk", "[0.00, 0.00, 0.00], turned by 96 degrees"),
        ("main-thread,job-entity", "[0.00, 0.00, 0.00], turned by 192 degrees"),
        ("aspects", "[0.00, 1.00, 0.00], turned by 0 degrees"),
    ] {
        let args = format!("--frames 16 --run {ticked}");
        let printed = output(env!("CARGO_BIN_EXE_execute_toggles"), &args, "");
        assert!(printed.contains(&format!("Cube is at {expected}")), "{ticked}: {printed}");
        let toggles = printed.lines().next().unwrap();
        assert!(toggles.contains("Execute") && !toggles.contains("Local"), "{toggles}");
    }
}
