//! How much of the bus the other masters can take: DMA, and a second core.

use crate::environment::Environment;
use crate::facts::Facts;
use crate::image::Address;
use crate::machine::{Chip, Kind, Snapshot};
use crate::timing::{Settings, Traffic};

/// Work takes up to `long` cycles for each `alone` that it would take with no other master.
#[derive(Clone, Copy, Debug)]
pub struct Slowdown {
    pub long: u64,
    pub alone: u64,
}

/// One whose share is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Master {
    Dma,
    SecondCore,
}

/// What a program can start.
pub struct Masters {
    pub has_dma: bool,
    pub other_core: Option<Traffic>,
    /// The memories may not serve the cores in turn.
    pub has_priorities: bool,
}

impl Slowdown {
    pub const NONE: Self = Self { long: 1, alone: 1 };

    /// By a master that takes this share of the time, in percent.
    fn by(share: u32) -> Self {
        Self { long: 100, alone: u64::from(100 - share.min(99)) }
    }
}

impl Masters {
    pub fn of(facts: &Facts, other_core: Option<Traffic>, booted: &Snapshot) -> Self {
        let cores = booted.chip().target.equipment.second_core;
        let has_priorities = cores.is_some_and(|it| facts.is_written(it.priority));
        Self { has_dma: facts.has_dma(), other_core, has_priorities }
    }

    /// By the registers as start-up left them.
    pub fn as_booted(booted: &Snapshot) -> Self {
        let (map, cores) = (booted.map(), booted.chip().target.equipment.second_core);
        let has_dma = booted.written_registers().any(|(register, value)| {
            map.kind_at(register) == Kind::Device
                && cores.is_none_or(|it| it.outbox != register)
                && map.kind_at(Address(value)) == Kind::Ram
        });
        let is_written = |word| booted.written_registers().any(|(register, _)| register == word);
        Self {
            has_dma,
            other_core: cores.filter(|it| is_written(it.outbox)).map(|_| Traffic::any()),
            has_priorities: cores.is_some_and(|it| booted.stored(it.priority) != 0),
        }
    }

    pub fn slowdown(
        &self,
        environment: &Environment,
        chip: &Chip,
        settings: Settings,
    ) -> Result<Slowdown, Master> {
        let usual = if self.has_dma { chip.target.dma_share } else { Some(0) };
        let dma = environment.dma_share.or(usual).filter(|&it| it < 100).ok_or(Master::Dma)?;
        let core = match (environment.second_core_share, &self.other_core) {
            (Some(share), _) => Slowdown::by(share),
            (None, None) => Slowdown::NONE,
            (None, Some(_)) if self.has_priorities => return Err(Master::SecondCore),
            (None, Some(traffic)) => {
                Slowdown { long: chip.model.slowdown(settings, traffic), alone: 1 }
            }
        };
        let dma = Slowdown::by(dma);
        Ok(Slowdown { long: dma.long * core.long, alone: dma.alone * core.alone })
    }
}
