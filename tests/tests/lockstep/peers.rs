//! Peers that differ at random in all that must not matter.

use ecs_core::__private::check_invariants;
use ecs_core::Loader;

use crate::common::*;
use crate::game::{self, Ledger};
use crate::player;

const TICKS: u64 = 70;

struct Peer {
    world: World,
    schedule: Schedule,
    random: fastrand::Rng,
}

impl Peer {
    /// With `quirks` of zero it only ticks.
    fn new(quirks: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(quirks);
        let (mut world, mut schedule) =
            (World::with_threads(if quirks == 0 { 1 } else { random.usize(1..5) }), game::rules());
        schedule.drive::<FixedStep>();
        if quirks > 0 && random.u8(..4) > 0 {
            player::sit_down(&mut schedule, &mut world, quirks);
        }
        game::start(&mut world);
        Self { world, schedule, random }
    }

    fn play(&mut self, seed: u64, nth: u64) {
        game::give_orders(&mut self.world, seed, nth);
        tick(&mut self.schedule, &mut self.world);
    }

    fn draw(&mut self) {
        let Self { world, schedule, random } = self;
        let is_paused = random.u8(..6) == 0;
        schedule.set_enabled::<FixedStep>(!is_paused).set_overstep::<FixedStep>(random.f32());
        (0..random.usize(..4)).for_each(|_| schedule.update(world, random.f32() / 10.0).unwrap());
        schedule.set_enabled::<FixedStep>(true);
    }

    /// Plays some ticks with wrong inputs, and takes them back.
    fn mispredict(&mut self, nth: u64) {
        let snapshot = self.schedule.snapshot(&mut self.world).unwrap();
        for guessed in nth..nth + self.random.u64(1..5) {
            self.play(999, guessed);
            self.draw();
        }
        self.schedule.restore(&mut self.world, &snapshot).unwrap();
    }

    /// Hands the game to a peer that may be in the middle of another.
    fn hand_over(&mut self) {
        let mut next = Self::new(self.random.u64(1..));
        for nth in 0..self.random.u64(..2) * 12 {
            next.play(777, nth);
            next.draw();
        }
        let save = match self.random.bool() {
            true => self.schedule.save(&mut self.world),
            false => self.schedule.begin_save(&mut self.world).and_then(|pending| {
                self.play(555, 0);
                pending.finish()
            }),
        };
        next.schedule.resume(&mut next.world, save.unwrap()).unwrap();
        check_invariants(&next.world);
        *self = next;
    }
}

/// The checksum after each tick.
fn reference(seed: u64) -> (Vec<u64>, Peer) {
    let mut peer = Peer::new(0);
    let checksums = (0..TICKS).map(|nth| (peer.play(seed, nth), peer.world.checksum()).1).collect();
    (checksums, peer)
}

#[test]
fn peers_that_differ_in_everything_else_agree_at_each_tick() {
    let mut seen = [0; game::KINDS];
    for seed in 1..=scaled(6, 1) as u64 {
        let (checksums, reference) = reference(seed);
        seen.iter_mut()
            .zip(reference.world.resource::<Ledger>().unwrap().seen)
            .for_each(|(sum, it)| *sum += it);
        for quirks in 1 + 3 * seed..4 + 3 * seed {
            let mut peer = Peer::new(quirks);
            for (nth, &expected) in (0..).zip(&checksums) {
                let quirk = peer.random.u8(..12);
                match quirk {
                    0 => peer.mispredict(nth),
                    1 => peer.hand_over(),
                    2..8 => peer.draw(),
                    _ => {}
                }
                let context = format!("game {seed}, peer {quirks}, tick {nth}, quirk {quirk}");
                assert!(
                    nth == 0 || peer.world.checksum() == checksums[nth as usize - 1],
                    "before {context}"
                );
                peer.play(seed, nth);
                if peer.world.checksum() != expected {
                    let mut straight = Peer::new(0);
                    (0..=nth).for_each(|nth| straight.play(seed, nth));
                    let seen =
                        [&straight, &peer].map(|it| it.world.resource::<Ledger>().unwrap().seen);
                    panic!(
                        "{context}: {:?}, {seen:?}",
                        straight.world.digest().first_difference(&peer.world.digest())
                    );
                }
            }
        }
    }
    assert!(!seen.contains(&0), "some part of the game never came up: {seen:?}");
}

#[test]
fn frames_may_give_the_ticks_too() {
    #[system(group = FixedStep, first)]
    fn listen(world: &mut World) {
        game::give_orders(world, 5, world.time().tick());
    }
    let play = |ticks_per_frame: f32| {
        let (mut world, mut schedule) = (World::with_threads(2), game::rules());
        player::sit_down(&mut schedule, &mut world, ticks_per_frame.to_bits().into());
        game::start(&mut world);
        schedule.add(ListenSystem);
        while schedule.time_of::<FixedStep>().tick() < 49 {
            let left = 49 - schedule.time_of::<FixedStep>().tick();
            schedule
                .update(&mut world, if left > 5 { ticks_per_frame } else { 0.5 } / 60.0)
                .unwrap();
        }
        world.checksum()
    };
    assert_eq!([0.3, 2.0, 4.5].map(play), [play(1.0); 3]);
}

#[test]
fn the_game_passes_a_sync_test() {
    let Peer { mut world, mut schedule, .. } = Peer::new(0);
    let step = |schedule: &mut Schedule, world: &mut World, nth| {
        game::give_orders(world, 2, nth);
        schedule.tick::<FixedStep>(world)
    };
    let report = schedule.sync_test(&mut world, TICKS, step).unwrap();
    assert_eq!(
        (report.rollbacks, report.saves, report.save_refusal.map(|it| it.to_string())),
        (TICKS, TICKS.div_ceil(8), None)
    );
    assert_eq!((world.checksum(), world.workers().threads()), (reference(2).1.world.checksum(), 1));
}

/// The game with seed 3 after 40 ticks, in format 2. Every release must resume it. Never rewrite it.
const STORED: &[u8] = include_bytes!("game.save");

#[test]
fn the_stored_save_of_format_2_goes_on_as_the_game_does() {
    let (mut peer, checksums) = (Peer::new(0), reference(3).0);
    assert_eq!(STORED[8], 2);
    peer.schedule.resume(&mut peer.world, STORED).unwrap();
    for nth in 40..TICKS {
        assert_eq!(peer.world.checksum(), checksums[nth as usize - 1], "after tick {nth}");
        peer.play(3, nth);
    }
}

#[test]
fn a_damaged_save_is_refused_and_changes_nothing_or_gives_a_sound_world() {
    let (mut random, mut accepted, rounds) = (fastrand::Rng::with_seed(1), 0, scaled(600, 10));
    let mut peer = Peer::new(0);
    for round in 0..rounds {
        let (mut bytes, end) = (STORED.to_vec(), STORED.len() - 4);
        let at = random.usize(20..end);
        bytes[at] = if random.bool() { random.u8(..) } else { bytes[at] ^ 1 << random.u8(..8) };
        let checksum = crc32fast::hash(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());

        let before = peer.world.checksum();
        match Loader::new().skip_unknown().resume(&mut peer.schedule, &mut peer.world, &bytes) {
            Err(_) => assert_eq!(peer.world.checksum(), before, "round {round}"),
            Ok(_) => {
                accepted += 1;
                check_invariants(&peer.world);
                peer.schedule
                    .save(&mut peer.world)
                    .map(drop)
                    .unwrap_or_else(|error| assert_eq!(error.kind(), ErrorKind::NotSaveable));
            }
        }
    }
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} were accepted");
}
