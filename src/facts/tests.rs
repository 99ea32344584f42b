//! Small programs whose source says what must hold, and what must not be claimed.

use super::{Cache, Facts, Given, Location, Moment, Space, Value};
use crate::image::{Image, LoadOptions};
use crate::isa::Size;
use crate::machine::{Machine, Snapshot};
use crate::target::Target;
use std::process::Command;
use std::sync::Arc;

const PRELUDE: &str = "
    #include <setjmp.h>
    #include <stdio.h>
    #include <stdlib.h>
    #define INPUT (*(volatile unsigned *)0x40000000)
    #define KEPT __attribute__((noipa))
    char heap[4096];
    void *_sbrk(int more) { static char *end = heap; return (end += more) - more; }
    KEPT void step(void) {}
";

/// Gives `pick()`, which returns one of so many variables that the pointer is wild.
const PICK: &str = "
    #define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
    #define ALL(m) TEN(m, a) TEN(m, b) TEN(m, c) TEN(m, d) TEN(m, e) TEN(m, f) TEN(m, g) \\
        TEN(m, h) TEN(m, i) TEN(m, j) TEN(m, k) TEN(m, l)
    #define DEFINE(name) void *name##_;
    #define LIST(name) &name##_,
    ALL(DEFINE)
    void **const all[] = { ALL(LIST) };
    KEPT void **pick(void) { return all[INPUT % 120]; }
";

struct Program {
    image: Arc<Image>,
    reset: Snapshot,
    facts: Arc<Facts>,
}

impl Program {
    fn new(source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [main, elf] = ["main.c", "main.elf"].map(|name| folder.path().join(name));
        std::fs::write(&main, format!("{PRELUDE}{source}")).unwrap();
        let flags = "-mcpu=cortex-m3 -mthumb -O1 -g -w -fdata-sections -nostartfiles -Tlink.ld \
            --specs=nano.specs --specs=nosys.specs startup.c -o";
        let built = Command::new("arm-none-eabi-gcc")
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/firmware-samples/cases"))
            .args(flags.split_whitespace())
            .args([&elf, &main])
            .output()
            .expect("tools/setup installs arm-none-eabi-gcc");
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let image = Arc::new(Image::open(&elf, &LoadOptions::default()).unwrap());
        let mut target = Target::load("cortex-m3").unwrap();
        target.fit(&image).unwrap();
        let reset = Machine::new(image.clone(), Arc::new(target)).snapshot();
        let facts = Cache::default().facts(&reset, Given::default(), &|_| false);
        assert_eq!(facts.incomplete(), None);
        Self { image, reset, facts }
    }

    fn at(&self, function: &str) -> Moment {
        self.facts.arriving(self.image.locate(function).unwrap(), &self.reset)
    }

    fn address(&self, variable: &str) -> u32 {
        self.image.locate_data(variable).unwrap().0
    }

    fn location(&self, variable: &str) -> Location {
        Location::new(Space::Memory, self.address(variable))
    }

    /// What a variable can hold when `step` is called.
    fn value(&self, variable: &str) -> Value {
        self.at("step").value(self.location(variable), Size::Word)
    }

    fn may_hold(&self, variable: &str, word: u32) -> bool {
        self.at("step").words(self.value(variable)).iter().any(|range| range.contains(word))
    }

    fn is_in_blob(&self, variable: &str) -> bool {
        let byte = super::Extent::of(self.address(variable), 1);
        self.at("step").with_world(|world| world.domain.values.blob.meets(Space::Memory, byte))
    }
}

#[test]
fn a_wild_store_reaches_the_blob_and_no_other_object_whose_address_is_taken() {
    let program = Program::new(&format!(
        "{PICK}
        int apart = 1, *pointer;
        int main(void) {{ pointer = &apart; for (;;) {{ *pick() = (void *)7; step(); }} }}"
    ));
    assert!(program.may_hold("a0_", 7) && program.may_hold("l9_", 7));
    assert!(program.is_in_blob("f5_") && !program.is_in_blob("apart"));
    assert_eq!(program.value("apart"), Value::Exact(1));
}

#[test]
fn what_the_blob_holds_or_is_given_joins_it() {
    let program = Program::new(&format!(
        "{PICK}
        int held, given;
        int main(void) {{
            c3_ = &held;
            for (;;) {{ *pick() = &given; *(int *)*pick() = 9; step(); }}
        }}"
    ));
    assert!(program.may_hold("held", 9) && program.may_hold("given", 9));
}

#[test]
fn a_wild_call_reaches_the_functions_of_the_blob_alone() {
    let program = Program::new(&format!(
        "{PICK}
        int argument;
        KEPT void inside(int *to) {{ *to = 5; }}
        KEPT void outside(void) {{}}
        void (*volatile hook)(void);
        int main(void) {{
            b2_ = inside, hook = outside;
            for (;;) {{ ((void (*)(int *))*pick())(&argument); step(); }}
        }}"
    ));
    assert!(program.at("inside").is_reached() && !program.at("outside").is_reached());
    assert!(program.may_hold("argument", 5));
}

#[test]
fn a_wild_store_reaches_a_register_that_the_blob_points_at() {
    let program = Program::new(&format!(
        "{PICK}
        volatile int ticks;
        void handler(void) {{ ticks++; }}
        __attribute__((section(\".vectors\"), used))
        static void (*const vectors[])(void) = {{[12] = handler}};
        int main(void) {{ d4_ = (void *)0xe000e100; for (;;) {{ *(int *)*pick() = 1; step(); }} }}"
    ));
    assert!(program.at("handler").is_reached());
}

#[test]
fn a_store_through_an_input_reaches_every_object_whose_address_is_taken() {
    let program = Program::new(
        "int taken, untaken = 1, *pointer;
        int main(void) { pointer = &taken; for (;;) { *(int *)INPUT = 3; step(); } }",
    );
    assert!(program.may_hold("taken", 3));
    assert_eq!(program.value("untaken"), Value::Exact(1));
}

#[test]
fn blocks_of_different_sites_do_not_mix_and_those_of_one_site_may_differ() {
    let program = Program::new(
        "int first, second, are_apart;
        KEPT int **get(void) { int **block = malloc(4); if (block) *block = &first; return block; }
        int main(void) {
            for (;;) {
                int **a = get(), **b = get(), **volatile other = malloc(4);
                if (!a || !b || !other) continue;
                *other = &second;
                **a = 8;
                if (a != b) are_apart = 1;
                free(a), free(b), free(other), step();
            }
        }",
    );
    assert!(program.may_hold("first", 8) && program.may_hold("are_apart", 1));
    assert_eq!(program.value("second"), Value::Exact(0));
}

#[test]
fn realloc_keeps_the_pointers_in_a_block() {
    let program = Program::new(
        "int target;
        int main(void) {
            for (;;) {
                int **volatile block = malloc(4);
                *block = &target;
                block = realloc(block, 64);
                **block = 6;
                free(block), step();
            }
        }",
    );
    assert!(program.may_hold("target", 6));
}

#[test]
fn the_fields_of_an_array_of_structures_are_kept_apart() {
    let program = Program::new(
        "struct { int count, limit, spare; } table[40];
        int main(void) { for (;;) { table[INPUT].count = 4; step(); } }",
    );
    assert!(program.may_hold("table[39].count", 4) && program.may_hold("table[1].count", 4));
    assert_eq!(program.value("table[1].limit"), Value::Exact(0));
}

#[test]
fn a_pointer_that_is_copied_byte_by_byte_stays_one() {
    let program = Program::new(
        "int target, other, *from = &target, *const in_flash = &other, *to;
        KEPT void copy(volatile char *to, char *from, int n) { while (n--) *to++ = *from++; }
        int main(void) {
            for (;;) { copy((char *)&to, (char *)(INPUT ? &from : &in_flash), 4); *to = 2; step(); }
        }",
    );
    assert!(program.may_hold("target", 2) && program.may_hold("other", 2));
}

#[test]
fn printf_only_reads_its_arguments_unless_a_format_counts() {
    let source = |format: &str| {
        format!(
            "char text[32];
            int shown;
            int main(void) {{ for (;;) {{ sprintf(text, \"{format}\", INPUT, &shown); step(); }} }}"
        )
    };
    assert_eq!(Program::new(&source("%u at %p")).value("shown"), Value::Exact(0));
    assert!(Program::new(&source("%u%n")).may_hold("shown", 3));
}

#[test]
fn longjmp_returns_to_setjmp_with_the_stores_made_by_then() {
    let program = Program::new(
        "jmp_buf landing;
        int progress, seen;
        KEPT void fail(void) { progress = 1; if (INPUT) longjmp(landing, 1); progress = 2; }
        int main(void) {
            if (setjmp(landing)) { seen = progress; step(); } else fail();
            for (;;) {}
        }",
    );
    assert!(program.at("step").is_reached() && program.may_hold("seen", 1));
}

#[test]
fn a_function_that_runs_as_two_tasks_preempts_itself() {
    let is_preempted = |second: &str| {
        let program = Program::new(&format!(
            "void *one[32], *other[32];
            volatile int shared;
            void task(void) {{ for (;;) {{ shared = INPUT; step(); }} }}
            void idle(void) {{ for (;;) {{}} }}
            int main(void) {{
                one[30] = task, other[30] = {second};
                for (;;) __asm__ volatile(\"msr psp, %0\" :: \"r\"(INPUT ? one + 24 : other + 24) : \"memory\");
            }}"
        ));
        let writers = program.at("step").writers(program.location("shared"), Size::Word, &[]);
        writers.is_some_and(|writers| writers.preempting != Value::NOTHING)
    };
    assert!(is_preempted("task") && !is_preempted("idle"));
}

#[test]
fn the_bits_that_the_core_sets_as_it_takes_exceptions_may_be_anything() {
    let program = Program::new(
        "int main(void) { for (;;) if (*(volatile int *)0xe000ed04 & 1 << 11) step(); }",
    );
    assert!(program.at("step").is_reached());
}

#[test]
fn a_walk_up_to_an_end_leaves_the_members_after_it_alone() {
    let program = Program::new(
        "struct { struct { int a, b, c; } rows[30]; int after; } all = { .after = 7 };
        KEPT void fill(int *row, int *end) { do row[1] = INPUT; while ((row += 3) != end); }
        int main(void) { for (;;) { fill((int *)&all, &all.after); step(); } }",
    );
    assert!(program.may_hold("all.rows[29].b", 5));
    assert_eq!(program.value("all.after"), Value::Exact(7));
}

#[test]
fn two_members_of_a_structure_are_no_walk() {
    let program = Program::new(
        "struct { int first, between[3], second, after; } all = { .after = 7 };
        int *volatile chosen;
        KEPT int *other(int *one) { return one == &all.first ? &all.second : &all.first; }
        int main(void) {
            for (int *one = &all.first;; one = other(one)) { *one = INPUT; step(); }
        }",
    );
    assert!(program.may_hold("all.first", 5) && program.may_hold("all.second", 5));
    assert_eq!(program.value("all.after"), Value::Exact(7));
}

/// As in FreeRTOS, the marker at a list's end is only the first part of a node.
#[test]
fn the_end_of_a_list_has_no_owner() {
    let program = Program::new(
        "struct node { int key; struct node *next; int *owner; };
        struct marker { int key; struct node *next; };
        int owned, neighbour = 7;
        struct node node = { 0, 0, &owned };
        __attribute__((section(\".data.both\"))) struct marker end = { 0, 0 };
        __attribute__((section(\".data.both\"))) int *after_end = &neighbour;
        __attribute__((section(\".data.both\"))) struct marker other_end = { 0, 0 };
        struct node *volatile head;
        volatile int count;
        int main(void) {
            for (;; step()) {
                if (INPUT) head = &node, count = 1;
                else head = (struct node *)(INPUT ? &end : &other_end), count = 0;
                if (count) *head->owner = 5;
            }
        }",
    );
    let ends = ["end", "other_end"].map(|name| program.address(name) + 8);
    assert!(ends.contains(&program.address("after_end")));
    assert!(program.may_hold("owned", 5));
    assert_eq!(program.value("neighbour"), Value::Exact(7));
}

#[test]
fn the_variable_beside_a_heap_is_none_whatever_sizes_are_asked_for_and_whatever_seems_freed() {
    for more in ["got = malloc(INPUT ? 8 : 100)", "free(INPUT ? got : large.rest + 40)"] {
        let program = Program::new(&format!(
            "struct {{ int *member, rest[300]; }} large;
            int target;
            void *volatile got;
            int main(void) {{
                for (large.member = &target;; step()) got = malloc(INPUT ? 428 : 60), {more};
            }}"
        ));
        let (heaps, large) = (program.at("step").heaps(), program.address("large"));
        assert!(!heaps.blocks.is_empty(), "{more}");
        assert!(!heaps.links.iter().any(|it| it.contains(large)), "{more}");
        assert_eq!(program.value("large.rest[290]"), Value::Exact(0), "{more}");
    }
}
