//! The ways in which a generated firmware's entry comes to depend on the rest of the program.

use super::generate::{DMA_CHANNEL, Writer};

/// Returns false if it does not suit the board, and has then added nothing.
type Feature = fn(&mut Writer) -> bool;

const FEATURES: [(&str, Feature); 24] = [
    ("setting", setting),
    ("setting", setting),
    ("setting", setting),
    ("constant", constant),
    ("callback", callback),
    ("handles", handles),
    ("aliases", aliases),
    ("text", text),
    ("scalars", scalars),
    ("message", message),
    ("queue", queue),
    ("race", race),
    ("list", list),
    ("pool", pool),
    ("folded index", folded_index),
    ("interpreter", interpreter),
    ("union", union),
    ("bit-band", bit_band),
    ("phases", phases),
    ("lent local", lent_local),
    ("kept RAM", kept_ram),
    ("DMA", dma),
    ("wait states", wait_states),
    ("RAM vectors", ram_vectors),
];

/// One to three, as one's slack would hide another's fault. Returns their names.
pub fn add_some(writer: &mut Writer) -> Vec<&'static str> {
    let (mut all, count) = (FEATURES, 1 + writer.rng.usize(..5) / 2);
    writer.rng.shuffle(&mut all);
    all.into_iter().filter(|(_, add)| add(writer)).take(count).map(|(name, _)| name).collect()
}

/// Has the entry take longer the greater `value` is.
fn depend_on(w: &mut Writer, value: &str) {
    let (mask, trips) = ((8 << w.rng.u8(..3)) - 1, w.rng.u32(10..40));
    let statement = match w.rng.u8(..4) {
        0 | 1 => format!("work({value} & {mask});"),
        2 => format!("if ({value} > 3) work({trips});"),
        _ => format!(
            "switch ({value} & 7) {{ case 0: case 1: sink = 1; break; case 2: work(2); break; \
             case 3: sink = 3; case 4: sink = 4; break; default: work({trips}); }}"
        ),
    };
    w.entry.push(statement);
}

/// Declares a number that starts small, alone or inside something. Returns it and its type.
fn variable(w: &mut Writer) -> (String, &'static str) {
    let (name, first) = (w.name("setting"), w.rng.u8(..3));
    let of = w.pick(&["uint8_t", "uint16_t", "uint32_t", "int32_t"]);
    let (declared, place) = match w.rng.u8(..3) {
        0 => (format!("{of} {name} = {first};"), name),
        1 => (format!("{of} {name}[4] = {{ 1, 1, {first}, 1 }};"), format!("{name}[2]")),
        _ => (
            format!("struct {{ uint8_t label[8]; {of} value; }} {name} = {{ \"x\", {first} }};"),
            format!("{name}.value"),
        ),
    };
    w.globals.push(format!("volatile {declared}"));
    (place, of)
}

/// Has `place` set to `value` somewhere, by one of the ways in which programs reach a variable.
fn assign(w: &mut Writer, place: &str, of: &str, value: &str) {
    let (name, pointer) = (w.name("way"), format!("{of} volatile *"));
    let statement = match w.rng.u8(..9) {
        0 => format!("{place} = {value};"),
        1 => {
            w.globals.push(format!("CALLED void {name}({pointer} to, {of} it) {{ *to = it; }}"));
            format!("{name}(&{place}, {value});")
        }
        2 => {
            w.globals.push(format!("{pointer} volatile {name};"));
            w.somewhere(format!("{name} = &{place};"));
            format!("{pointer} to = {name}; if (to) *to = {value};")
        }
        3 => format!("{of} it = {value}; ATOMIC(copy(&{place}, &it, sizeof it));"),
        4 => {
            w.globals.push(format!("uint8_t {name}[4];"));
            w.somewhere(format!("{pointer} to = &{place}; ATOMIC(copy({name}, &to, 4));"));
            format!("{pointer} to; ATOMIC(copy(&to, {name}, 4)); if (to) *to = {value};")
        }
        5 => {
            w.globals.push(format!("{of} volatile {name}_other; {pointer} const {name}[2] = {{ &{name}_other, &{place} }};"));
            format!("*{name}[IN() & 1] = {value};")
        }
        6 => {
            w.globals.push(format!(
                "CALLED void {name}(uintptr_t base, uint8_t offset, {of} it) {{ *({pointer})(base + offset) = it; }}"
            ));
            format!("{name}((uintptr_t)&{place} - 100, 100, {value});")
        }
        7 => {
            w.globals.push(format!(
                "void (*volatile {name})(void *); void *volatile {name}_context;\n\
                 void {name}_done(void *context) {{ *({pointer})context = {value}; }}"
            ));
            w.somewhere(format!(
                "ATOMIC({name} = {name}_done; {name}_context = (void *)&{place});"
            ));
            format!("void (*call)(void *) = {name}; if (call) call({name}_context);")
        }
        _ => {
            let calls = if w.rng.u8(..6) == 0 { 50 } else { w.rng.u32(1..4) };
            w.behind_calls(format!("{place} = {value};"), calls)
        }
    };
    w.somewhere(format!("{{ {statement} }}"));
}

fn setting(w: &mut Writer) -> bool {
    let (place, of) = variable(w);
    let value = w.pick(&["IN()", "IN() & 15", "(IN() & 1 ? 7 : 1)", "63"]);
    assign(w, &place, of, value);
    depend_on(w, &place);
    true
}

/// Set once and never again, so that a bound can be tight.
fn constant(w: &mut Writer) -> bool {
    let (place, _) = variable(w);
    w.startup.push(format!("{place} = {};", w.rng.u8(..20)));
    w.entry.push(format!("work({place});"));
    true
}

fn callback(w: &mut Writer) -> bool {
    let (name, trips, bytes) = (w.name("hook"), w.rng.u32(10..40), w.rng.u32(8..200));
    let first = if w.rng.bool() { "0".to_owned() } else { format!("{name}_short") };
    w.globals.push(format!(
        "typedef void (*{name}_t)(void);\nvoid {name}_short(void) {{ sink = 1; }}\n\
         void {name}_long(void) {{ volatile uint8_t frame[{bytes}]; frame[0] = 0; work({trips}); }}\n\
         {name}_t volatile {name} = {first};"
    ));
    assign(w, &name, &format!("{name}_t"), &format!("{name}_long"));
    w.entry.push(format!("{{ {name}_t call = {name}; if (call) call(); sink = 0; }}"));
    true
}

fn handles(w: &mut Writer) -> bool {
    w.globals.push(
        "struct device motor = { 1 }, pump = { 2 }, fans[3] = { { 1 }, { 9 }, { 30 } };".into(),
    );
    w.arguments[0] =
        ["&motor", "&pump", "&fans[IN() & 1]", "&fans[2]", "0"].map(String::from).into();
    let body = w.pick(&[
        "if (device == &pump) work(30); else if (device == &fans[1]) work(20);",
        "if (device) work(device->turns & 31); else work(40);",
        "if (device) work(device->turns);",
    ]);
    w.entry.push(body.into());
    if w.rng.bool() {
        assign(w, "motor.turns", "uint8_t", "IN() & 63");
    }
    true
}

fn aliases(w: &mut Writer) -> bool {
    w.globals.push("volatile uint8_t near[4], far[4];".into());
    w.arguments[1] = ["near", "near + 1"].map(String::from).into();
    w.arguments[2] = ["near", "far", "near + (IN() & 1)"].map(String::from).into();
    let body = w.pick(&[
        "*left = 0; *right = 30; work(*left & 31);",
        "*left = 0; near[0] = near[1] = 30; work(*left & 31);",
        "if ((uintptr_t)right & 3) work(25); if (left == right) work(25);",
    ]);
    w.entry.push(body.into());
    true
}

fn text(w: &mut Writer) -> bool {
    let lengths = [1, w.rng.usize(2..20), w.rng.usize(20..60)];
    w.arguments[3] = lengths.map(|length| format!("\"{}\"", "a".repeat(length))).into();
    w.entry.push("while (*text) sink = *text++;".into());
    true
}

fn scalars(w: &mut Writer) -> bool {
    w.arguments[4] = ["SLOW", "SLOW | LOUD", "(enum mode)(IN() & 15)"].map(String::from).into();
    w.arguments[5] = ["2", "IN() & 31"].map(String::from).into();
    w.entry.push("if ((mode & SLOW) && (mode & LOUD)) work(30); work(count & 31);".into());
    true
}

/// Received bytes are copied over fields of narrow types.
fn message(w: &mut Writer) -> bool {
    w.globals
        .push("volatile struct { enum mode mode; uint8_t length; } message = { SLOW, 1 };".into());
    w.somewhere(
        "for (uint32_t i = 0; i < sizeof message; i++) ((volatile uint8_t *)&message)[i] = IN();"
            .into(),
    );
    let field = w.pick(&["message.mode", "message.length"]);
    depend_on(w, field);
    true
}

/// A handler may refill it while the entry drains it, so the entry counts.
fn queue(w: &mut Writer) -> bool {
    let size = 2 << w.rng.u8(..3);
    w.globals.push(format!("volatile uint8_t ring[{size}], head, tail;"));
    let push = format!("uint8_t at = head; ring[at] = IN(); head = (at + 1) & {};", size - 1);
    for _ in 0..w.rng.usize(1..3) {
        w.in_handler(push.clone());
    }
    w.entry.push(format!(
        "for (int left = {}; left && tail != head; left--) {{ uint8_t at = tail; work(4 + (ring[at] & 1)); tail = (at + 1) & {}; }}",
        size + 3,
        size - 1
    ));
    true
}

/// A handler's variable is read twice, with interrupts masked or not.
fn race(w: &mut Writer) -> bool {
    let (place, _) = variable(w);
    let change = w.pick(&["= IN()", "+= 1", "^= 1"]);
    w.in_handler(format!("{place} {change};"));
    let first =
        if w.rng.bool() { format!("before = {place};") } else { format!("{place} = before = 0;") };
    let twice =
        format!("{{ uint32_t before; {first} work(12); if ({place} != before) work(30); }}");
    w.entry.push(if w.rng.u8(..4) == 0 { format!("ATOMIC({twice});") } else { twice });
    true
}

/// Nodes are linked in one order only, so there is never a cycle.
fn list(w: &mut Writer) -> bool {
    w.globals.push("struct device nodes[3] = { { 5 }, { 9 }, { 14 } }, *volatile first;".into());
    for (link, node) in
        [("first", "&nodes[0]"), ("nodes[0].next", "&nodes[1]"), ("nodes[1].next", "&nodes[2]")]
    {
        if w.rng.bool() {
            w.startup.push(format!("{link} = {node};"));
        } else {
            assign(w, link, "struct device *", node);
        }
    }
    w.entry.push("{ int left = 4; for (struct device *it = first; it && left; it = it->next, left--) work(it->turns & 15); }".into());
    true
}

/// An object is carved out of bytes, as from a heap.
fn pool(w: &mut Writer) -> bool {
    w.globals.push(
        "uint32_t arena[8], used; struct device *volatile latest;\n\
         CALLED void *take(uint32_t bytes) { void *block = 0; \
         ATOMIC(if (used + bytes <= sizeof arena) { block = (uint8_t *)arena + used; used += bytes; }); return block; }"
            .into(),
    );
    let make = "struct device *made = take(sizeof *made); if (made) { made->turns = TURNS; latest = made; }";
    w.startup.push(format!("{{ {} }}", make.replace("TURNS", "1")));
    w.somewhere(format!("{{ {} }}", make.replace("TURNS", "IN()")));
    w.entry.push("{ struct device *it = latest; if (it) work(it->turns & 31); }".into());
    true
}

/// An index has a constant part, which the compiler may fold into the address of a neighbour.
fn folded_index(w: &mut Writer) -> bool {
    let (of, length) = (w.pick(&["uint8_t", "uint16_t", "uint32_t"]), 2 << w.rng.u8(..3));
    let arrays = format!("volatile {of} row0[{length}], row1[{length}], row2[{length}];");
    let (arrays, whole) = match w.rng.bool() {
        true => (arrays, ""),
        false => (format!("struct {{ {arrays} }} rows;"), "rows."),
    };
    let (row, shift) = (format!("{whole}row{}", w.rng.u8(..3)), w.rng.i32(1..3 * length));
    let (index, held) = match w.rng.u8(..3) {
        0 => (format!("column - {shift}"), format!("{shift} + at")),
        1 => (format!("column + {shift}"), format!("at - {shift}")),
        _ => (format!("{shift} - column"), format!("{shift} - at")),
    };
    w.globals.push(format!(
        "{arrays} volatile int32_t column = {};\nCALLED int32_t same(int32_t it) {{ return it; }}",
        held.replace("at", "0")
    ));
    // No range shows that the noise cancels.
    w.somewhere(format!(
        "{{ int32_t at = IN() & {}, noise = IN() * 99; column = {held} + noise - same(noise); }}",
        length - 1
    ));
    w.startup.extend((0..3).map(|row| format!("sink = {whole}row{row}[0];")));
    let store = format!("{row}[{index}] = 31;");
    if w.rng.bool() {
        w.somewhere(store)
    } else {
        w.entry.push(format!("{row}[0] = 0; {store}"))
    }
    depend_on(w, &format!("{row}[0]"));
    true
}

/// A long loop dispatches through a table, and one case makes later iterations dearer.
fn interpreter(w: &mut Writer) -> bool {
    let (trips, cost, dear) = (w.rng.u32(3..9), w.rng.u32(2..9), w.rng.usize(..5));
    let level = w.pick(&["uint32_t level = 0;", "volatile uint8_t level = 0;"]);
    let case = |number: usize| match number == dear {
        true => format!("case {number}: level = {cost}; break;"),
        false => format!("case {number}: sink = {}; work({}); break;", 3 * number + 1, number % 2),
    };
    let cases = String::from_iter((0..6).map(case));
    w.entry.push(format!(
        "{{ {level} for (uint32_t left = IN() % {trips}; left; left--) {{ work(level); switch (IN() & 7) {{ {cases} }} }} }}"
    ));
    true
}

/// Written in one width and read in another.
fn union(w: &mut Writer) -> bool {
    w.globals.push(
        "volatile union { uint32_t word; uint16_t halves[2]; uint8_t bytes[4]; } packed;".into(),
    );
    let views = [
        ("packed.word", "uint32_t", "IN() << 24", "(packed.word >> 24)"),
        ("packed.halves[1]", "uint16_t", "IN() << 8", "(packed.halves[1] >> 8)"),
        ("packed.bytes[3]", "uint8_t", "IN()", "packed.bytes[3]"),
    ];
    let [(place, of, value, _), (.., read)] = [0, 1].map(|_| views[w.rng.usize(..views.len())]);
    assign(w, place, of, value);
    depend_on(w, read);
    true
}

fn bit_band(w: &mut Writer) -> bool {
    if w.board.has_bit_band() {
        let (place, _) = variable(w);
        w.somewhere(format!(
            "REG(0x22000000 + 32 * ((uintptr_t)&{place} - 0x20000000) + 4 * 2) = 1;"
        ));
        depend_on(w, &place);
    }
    w.board.has_bit_band()
}

/// The entry's own state leads to its long path only after some calls.
fn phases(w: &mut Writer) -> bool {
    let (calls, trips) = (w.rng.u8(2..12), w.rng.u8(10..40));
    w.globals.push("volatile uint8_t phase;".into());
    let choices = [
        format!("if (++phase >= {calls}) {{ phase = 0; work({trips}); }}"),
        format!("if (phase == {calls}) work({trips}); else if (IN() & 3) phase++;"),
        format!("work((phase = (phase + {calls}) % {trips}) & 63);"),
    ];
    w.entry.push(choices[w.rng.usize(..choices.len())].clone());
    true
}

/// A handler writes to the entry's frame, whose address is published only while it lives.
fn lent_local(w: &mut Writer) -> bool {
    w.globals.push("volatile uint8_t *volatile lent;".into());
    w.in_handler("volatile uint8_t *to = lent; if (to) *to = IN();".into());
    w.entry.push(
        "{ volatile uint8_t reply = 1; lent = &reply; work(12); lent = 0; work(reply & 31); }"
            .into(),
    );
    true
}

fn kept_ram(w: &mut Writer) -> bool {
    w.globals.push(
        "__attribute__((section(\".noinit\"))) volatile uint8_t kept; volatile uint8_t cause;"
            .into(),
    );
    w.startup.push("cause = kept;".into());
    let read = w.pick(&["kept", "cause"]);
    depend_on(w, read);
    true
}

fn dma(w: &mut Writer) -> bool {
    if w.board.has_dma {
        w.globals.push("volatile uint8_t samples[4] = { 1, 1, 1, 1 };".into());
        // Bytes from a peripheral to rising addresses, round and round.
        let start = format!(
            "REG(0x40021014) |= 1; REG({0}) = 0; REG({0} + 8) = DATA_PORT; REG({0} + 12) = (uintptr_t)samples; \
             REG({0} + 4) = 4; REG({0}) = 0xa1;",
            DMA_CHANNEL
        );
        let start = format!("ATOMIC({start});");
        if w.rng.bool() {
            w.startup.push(start)
        } else {
            w.somewhere(start)
        }
        depend_on(w, "samples[2]");
    }
    w.board.has_dma
}

/// Only the main loop and start-up change them, so that they stay the same during a call.
fn wait_states(w: &mut Writer) -> bool {
    let Some(register) = w.board.flash_control else { return false };
    let (set, early) = (format!("REG({register:#x}) = 1;"), w.rng.bool());
    if early {
        w.startup.push(format!("if (IN() & 1) {set}"))
    } else {
        w.command(set)
    }
    w.entry.push("work(20);".into());
    true
}

/// A handler is attached to a vector table in RAM.
fn ram_vectors(w: &mut Writer) -> bool {
    if w.board.can_move_vectors() {
        let ((place, _), number, bytes) = (variable(w), w.rng.u32(..4), w.rng.u32(8..200));
        w.globals.push(format!(
            "__attribute__((aligned(512))) const void *volatile moved[20];\n\
             void attached(void) {{ volatile uint8_t frame[{bytes}]; frame[0] = IN(); {place} = frame[0]; }}"
        ));
        w.startup.insert(
            0,
            "for (int i = 0; i < 20; i++) moved[i] = vectors[i]; VTOR = (uintptr_t)moved;".into(),
        );
        w.somewhere(format!("moved[{}] = attached; NVIC_ISER = {};", 16 + number, 1 << number));
        depend_on(w, &place);
    }
    w.board.can_move_vectors()
}
