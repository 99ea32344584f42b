//! Whole programs against QEMU, and the manual's rules on small ones.

mod against_qemu;
mod control;
mod cycles;
mod faults;
mod memory;
mod quick;
mod raspberry_pi;
mod time;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::{Limits, Machine, Stop, Switches};
use crate::image::{Address, Image, LoadOptions};
use crate::isa::Size;
use crate::target::Target;

const RAM: Address = Address(0x2000_0000);
const PLENTY: Limits = Limits::instructions(1_000_000);
const AS_A_CHIP: Switches = Switches { interrupts: true, programs_flash: false };

/// A program built from firmware-samples/machine.
struct Program {
    image: Arc<Image>,
    target: Arc<Target>,
    folder: tempfile::TempDir,
}

impl Program {
    fn sample(name: &str, core: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // QEMU's board with this core starts from its Secure addresses.
        let flash = if core == "cortex-m33" { 0x1000_0000 } else { 0 };
        Self::build(folder, flash, core, &[Path::new("harness.c"), Path::new(&format!("{name}.c"))])
    }

    /// Runs `code` from reset. It may define `handler`, which every exception then goes to.
    fn assemble(core: &str, code: &str) -> Self {
        Self::assemble_at(0, core, code)
    }

    fn assemble_at(flash: u32, core: &str, code: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("program.s");
        let handler = if code.contains("handler:") { "" } else { "handler: b ." };
        let text = format!(
            ".syntax unified\n.thumb\n.section .vectors, \"a\"\n.word _estack, reset\n\
             .rept 18\n.word handler\n.endr\n.text\n.global reset\n\
             .type reset, %function\n.type handler, %function\nreset:\n{code}\n{handler}\n"
        );
        std::fs::write(&source, text).unwrap();
        Self::build(folder, flash, core, &[&source])
    }

    fn build(folder: tempfile::TempDir, flash: u32, core: &str, sources: &[&Path]) -> Self {
        let elf = folder.path().join("program.elf");
        let mut target = Target::load(core).unwrap();
        let fpu: &[&str] = if target.fpu { &["-mfloat-abi=hard"] } else { &[] };
        let status = Command::new("arm-none-eabi-gcc")
            .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("firmware-samples/machine"))
            .args([&format!("-mcpu={core}"), "-mthumb", "-O1", "-ffreestanding", "-nostdlib"])
            .args(fpu)
            .arg(format!("-Wl,--defsym=flash_start={flash}"))
            .args(["-Wl,-Tlink.ld", "-Wl,-n,--no-warn-rwx-segments"])
            .args(sources)
            .args(["-lgcc", "-o"])
            .arg(&elf)
            .status()
            .expect("tools/setup installs arm-none-eabi-gcc");
        assert!(status.success());
        let image = Image::open(&elf, &LoadOptions::default()).unwrap();
        target.fit(&image).unwrap();
        Self { image: Arc::new(image), target: Arc::new(target), folder }
    }

    fn elf(&self) -> PathBuf {
        self.folder.path().join("program.elf")
    }

    fn at(&self, symbol: &str) -> Address {
        self.image.locate_data(symbol).unwrap()
    }

    fn machine(&self) -> Machine {
        Machine::new(Arc::clone(&self.image), Arc::clone(&self.target))
    }

    fn run_to(&self, machine: &mut Machine, symbol: &str) {
        machine.add_breakpoint(self.at(symbol));
        assert_eq!(machine.run(&mut (), PLENTY), Stop::Breakpoint(self.at(symbol)));
    }

    fn word(&self, machine: &Machine, symbol: &str) -> u32 {
        machine.peek(self.at(symbol), Size::Word).unwrap()
    }
}
