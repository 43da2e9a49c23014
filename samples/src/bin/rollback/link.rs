//! A bad network between two peers, in memory: it delays, reorders and loses packets.

use std::cell::RefCell;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket};

struct Packet {
    from: usize,
    to: usize,
    arrival: u64,
    message: Message,
}

pub struct Link {
    /// The least number of frames that a packet takes. Some take one or two more.
    delay: u64,
    loss_percent: u8,
    random: fastrand::Rng,
    in_flight: Vec<Packet>,
    now: u64,
    pub sent: u32,
    pub lost: u32,
}

impl Link {
    pub fn new(delay: u8, loss_percent: u8) -> Rc<RefCell<Self>> {
        let (delay, random, in_flight) = (delay.into(), fastrand::Rng::with_seed(1), Vec::new());
        Rc::new(Self { delay, loss_percent, random, in_flight, now: 0, sent: 0, lost: 0 }.into())
    }

    /// Lets a frame pass. Returns whether any packet is on its way.
    pub fn tick(&mut self) -> bool {
        self.now += 1;
        !self.in_flight.is_empty()
    }
}

/// One peer's end of a link.
pub struct Socket {
    pub link: Rc<RefCell<Link>>,
    pub address: usize,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let link = &mut *self.link.borrow_mut();
        link.sent += 1;
        if link.random.u8(..100) < link.loss_percent {
            link.lost += 1;
        } else {
            let arrival = link.now + link.delay + link.random.u64(..3);
            link.in_flight.push(Packet {
                from: self.address,
                to,
                arrival,
                message: message.clone(),
            });
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Link { in_flight, now, .. } = &mut *self.link.borrow_mut();
        let due = |packet: &mut Packet| packet.to == self.address && packet.arrival <= *now;
        in_flight.extract_if(.., due).map(|packet| (packet.from, packet.message)).collect()
    }
}
