//! Whole small firmwares from a seed: start-up, a main loop, six handlers and an entry.
//!
//! A firmware is a few [`features`](super::features), each of which gives the entry something to do
//! and has some other part of the program change what that costs. Every loop is bounded, and no
//! interleaving makes an access leave its object.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use tempfile::TempDir;

use super::features;
use crate::api::{Loaded, Loader};
use crate::image::Address;

pub const ENTRY: &str = "step";
pub const KEY: u32 = 0xa55a;
pub const RAM: Address = Address(0x2000_0000);
pub const RAM_BYTES: u32 = 4096;
/// The first channel of an STM32F1's DMA1: its CCR, CNDTR, CPAR and CMAR.
pub const DMA_CHANNEL: Address = Address(0x4002_0008);

const SOURCE: &str = "main.c";
const IMAGE: &str = "main.elf";
pub const HANDLERS: [&str; 6] = ["irq0", "irq1", "irq2", "irq3", "systick", "pendsv"];
/// The entry's parameters, and what a call passes for each unless a feature offers more.
const PARAMETERS: [(&str, &str); 6] = [
    ("struct device *device", "0"),
    ("volatile uint8_t *left", "0"),
    ("volatile uint8_t *right", "0"),
    ("const char *text", "0"),
    ("enum mode mode", "SLOW"),
    ("uint32_t count", "1"),
];

pub struct Board {
    pub target: &'static str,
    pub core: &'static str,
    pub data_port: u32,
    pub key_port: u32,
    /// The register that sets the flash's wait states.
    pub flash_control: Option<u32>,
    pub has_dma: bool,
    /// A statement that turns the caches on.
    pub caches_on: Option<&'static str>,
}

impl Board {
    const fn bare(target: &'static str, core: &'static str) -> Self {
        let (data_port, key_port) = (0x4000_0000, 0x4000_0004);
        Self {
            target,
            core,
            data_port,
            key_port,
            flash_control: None,
            has_dma: false,
            caches_on: None,
        }
    }

    /// The ports are the input registers of the first two GPIO blocks.
    const fn stm32(target: &'static str, core: &'static str, data_port: u32, flash: u32) -> Self {
        let (key_port, flash_control) = (data_port + 0x400, Some(flash));
        Self { target, core, data_port, key_port, flash_control, has_dma: false, caches_on: None }
    }

    pub fn has_bit_band(&self) -> bool {
        self.flash_control.is_some() && matches!(self.core, "m3" | "m4")
    }

    pub fn can_move_vectors(&self) -> bool {
        self.core != "m0"
    }
}

pub static BOARDS: [Board; 7] = [
    Board::bare("cortex-m0", "m0"),
    Board::bare("cortex-m3", "m3"),
    Board { has_dma: true, ..Board::stm32("stm32f103", "m3", 0x4001_0808, 0x4002_2000) },
    Board::bare("cortex-m0plus", "m0plus"),
    Board::bare("cortex-m4", "m4"),
    Board::stm32("stm32f030", "m0", 0x4800_0010, 0x4002_2000),
    Board::stm32("stm32f407", "m4", 0x4002_0010, 0x4002_3c00),
];

/// The seeds from here on are for the later cores, so that the others keep their programs.
pub const LATER_SEEDS: u64 = 1 << 32;
static LATER_BOARDS: [Board; 5] = [
    Board::bare("cortex-m33", "m33"),
    Board {
        caches_on: Some("REG(0xe000ed14) |= 3 << 16;"),
        ..Board::stm32("stm32f722", "m7", 0x4002_0010, 0x4002_3c00)
    },
    Board {
        caches_on: Some("REG(0x40030400) |= 1;"),
        ..Board::stm32("stm32l552", "m33", 0x4202_0010, 0x4002_2000)
    },
    Board::bare("cortex-m7", "m7"),
    Board::bare("cortex-m23", "m23"),
];

/// A firmware that is being written. Each list holds C statements.
pub struct Writer {
    pub rng: Rng,
    pub board: &'static Board,
    /// Declarations and functions.
    pub globals: Vec<String>,
    pub startup: Vec<String>,
    pub entry: Vec<String>,
    /// For each parameter, what a call may pass.
    pub arguments: [Vec<String>; PARAMETERS.len()],
    main_loop: Vec<String>,
    /// What the main loop does when it is given the key and a number.
    commands: Vec<String>,
    handlers: [Vec<String>; HANDLERS.len()],
    names: u32,
}

impl Writer {
    pub fn new(board: &'static Board, seed: u64) -> Self {
        let (globals, startup, entry, arguments, main_loop, commands, handlers) =
            Default::default();
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            board,
            globals,
            startup,
            entry,
            arguments,
            main_loop,
            commands,
            handlers,
            names: 0,
        }
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Has a statement run somewhere outside the entry: perhaps in start-up, perhaps only rarely.
    pub fn somewhere(&mut self, statement: String) {
        match self.rng.u8(..8) {
            0 => self
                .startup
                .push(format!("if (IN() & {}) {{ {statement} }}", 1 << self.rng.u8(..8))),
            1 => self.main_loop.push(statement),
            2..5 => self.commands.push(statement),
            _ => self.in_handler(statement),
        }
    }

    pub fn command(&mut self, statement: String) {
        self.commands.push(statement);
    }

    pub fn in_handler(&mut self, statement: String) {
        let guard = self.pick(&["", "", "if (IN() & 1) ", "if (UNLOCKED()) "]);
        self.handlers[self.rng.usize(..HANDLERS.len())].push(format!("{guard}{{ {statement} }}"));
    }

    /// Puts a statement behind some calls, of functions with frames of their own.
    pub fn behind_calls(&mut self, mut statement: String, calls: u32) -> String {
        for _ in 0..calls {
            let (name, bytes) =
                (self.name("layer"), self.rng.u32(1..if calls > 4 { 2 } else { 60 }));
            self.globals.push(format!(
                "CALLED void {name}(void) {{ volatile uint8_t frame[{bytes}]; frame[0] = 0; {statement} sink = frame[0]; }}"
            ));
            statement = format!("{name}();");
        }
        statement
    }

    /// Each handler is enabled in start-up or later, and some change their priority.
    fn set_up_handlers(&mut self) {
        let priorities = format!(
            "NVIC_IPR = {:#x}; SHPR3 = {:#x};",
            self.rng.u32(..) & 0xc0c0_c0c0,
            self.rng.u32(..) & 0xc0c0_0000
        );
        self.startup.push(priorities);
        if self.rng.u8(..4) == 0 {
            let changed = format!("NVIC_IPR = {:#x};", self.rng.u32(..) & 0xc0c0_c0c0);
            self.commands.push(changed);
        }
        for (index, name) in HANDLERS.into_iter().enumerate() {
            let enable = match name {
                _ if self.handlers[index].is_empty() => continue,
                "pendsv" => "ICSR = 1 << 28;".to_owned(),
                "systick" => format!("SYST_RVR = {}; SYST_CSR = 7;", self.rng.u32(2000..6000)),
                _ => format!("NVIC_ISER = {};", 1 << index),
            };
            match (name, self.rng.u8(..6)) {
                ("pendsv", 0..3) => self.main_loop.push(format!("if (IN() & 2) {enable}")),
                ("pendsv", _) | (_, 0 | 1) => self.commands.push(enable),
                (_, 2) => self.startup.push(format!("if (IN() & 4) {{ {enable} }}")),
                _ => self.startup.push(enable),
            }
            if name.starts_with("irq") && self.rng.u8(..8) == 0 {
                self.commands
                    .push(format!("NVIC_ICER = {0}; work(3); NVIC_ISER = {0};", 1 << index));
            }
        }
    }

    /// The store after it keeps it from being a tail call.
    fn call(&mut self) -> String {
        let passed = self.arguments.iter().zip(PARAMETERS);
        let passed =
            passed.map(|(offered, (_, usual))| self.rng.choice(offered).map_or(usual, |it| it));
        format!("{ENTRY}({}); sink = 0;", passed.collect::<Vec<_>>().join(", "))
    }

    fn finish(mut self) -> String {
        let call = self.call();
        self.main_loop.push(call);
        for _ in 0..self.rng.usize(..4) {
            let call = self.call();
            self.somewhere(call);
        }
        self.set_up_handlers();
        self.rng.shuffle(&mut self.main_loop);
        let block = |statements: &[String]| {
            String::from_iter(statements.iter().map(|it| format!("    {it}\n")))
        };
        let signature = format!("CALLED void {ENTRY}({})", PARAMETERS.map(|it| it.0).join(", "));
        let mut source = format!(
            "#define DATA_PORT {:#x}\n#define KEY_PORT {:#x}\n#define KEY {KEY:#x}\n#include \"board.h\"\n\
             struct device {{ volatile uint8_t turns; struct device *volatile next; }};\n\
             enum mode {{ SLOW = 1, LOUD = 2, WIDE = 8 }};\n{signature};\n{}\n{signature} {{\n{}}}\n",
            self.board.data_port,
            self.board.key_port,
            self.globals.join("\n"),
            block(&self.entry)
        );
        for (name, statements) in HANDLERS.iter().zip(&self.handlers) {
            writeln!(source, "void {name}(void) {{\n{}}}", block(statements)).unwrap();
        }
        let cases = self.commands.iter().enumerate();
        let cases: Vec<_> =
            cases.map(|(number, it)| format!("case {number}: {{ {it} }} break;")).collect();
        let mask = cases.len().next_power_of_two() - 1;
        write!(
            source,
            "int main(void) {{\n{}  for (;;) {{\n{}    if (UNLOCKED()) switch (IN() & {mask}) {{\n{}    }}\n  }}\n}}\n",
            block(&self.startup),
            block(&self.main_loop),
            block(&cases)
        )
        .unwrap();
        source
    }
}

pub struct Generated {
    pub board: &'static Board,
    pub features: Vec<&'static str>,
    pub loaded: Loaded,
    folder: TempDir,
}

impl Generated {
    /// The firmware of a seed, with what `add` writes as well.
    pub fn with(seed: u64, add: impl FnOnce(&mut Writer)) -> Self {
        let boards: &[Board] = if seed < LATER_SEEDS { &BOARDS } else { &LATER_BOARDS };
        let board = &boards[(seed % LATER_SEEDS) as usize % boards.len()];
        let mut writer = Writer::new(board, seed);
        writer.startup.extend(board.caches_on.map(str::to_owned));
        let features = features::add_some(&mut writer);
        add(&mut writer);
        let flags = format!(
            "-mcpu=cortex-{} -mthumb {} {} -w -ffreestanding -nostdlib -I. -Tlink.ld",
            board.core,
            writer.pick(&["-O0", "-O1", "-Os", "-O2", "-O2"]),
            writer.pick(&["-g", "-g", "-g", "-g0"])
        );
        Self { features, ..Self::compile(board, &flags, &writer.finish()) }
    }

    pub fn compile(board: &'static Board, flags: &str, source: &str) -> Self {
        let source = format!(
            "/* In firmware-samples/oracle: arm-none-eabi-gcc {flags} main.c -lgcc */\n{source}"
        );
        let folder = tempfile::tempdir().unwrap();
        let (main, elf) = (folder.path().join(SOURCE), folder.path().join(IMAGE));
        std::fs::write(&main, &source).unwrap();
        let mut compiler = Command::new("arm-none-eabi-gcc");
        compiler.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/firmware-samples/oracle"));
        compiler.args(flags.split(' ')).arg(main).args(["-lgcc", "-o"]).arg(&elf);
        let built = compiler.output().expect("tools/setup installs arm-none-eabi-gcc");
        assert!(built.status.success(), "{}\n{source}", String::from_utf8_lossy(&built.stderr));
        let loaded = Loader::default().target(board.target).load(&elf).unwrap();
        Self { board, features: Vec::new(), loaded, folder }
    }

    /// Copies its files to `folder`, and returns the flags that name it on the command line.
    pub fn keep(&self, folder: &Path) -> String {
        std::fs::create_dir_all(folder).unwrap();
        for name in [SOURCE, IMAGE] {
            std::fs::copy(self.folder.path().join(name), folder.join(name)).unwrap();
        }
        format!("{} {ENTRY} --target {}", folder.join(IMAGE).display(), self.board.target)
    }
}
