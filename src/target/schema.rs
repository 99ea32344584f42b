//! The JSON Schema of target files, for editors. Every key is optional, since `extends` may supply it.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Core, Target, TimingSpec};

impl Target {
    pub fn schema() -> Value {
        let number = json!({"type": ["integer", "string"]});
        let name = json!({"type": "string"});
        let object = |keys: Value| json!({"type": ["object", "null"], "properties": keys, "additionalProperties": false});
        let named = |item: Value| json!({"type": "object", "additionalProperties": item});
        let registers = named(json!({
            "description": "`OFFSET [RULE]`, or keys and fields",
            "type": ["integer", "string", "object", "null"],
            "properties": {
                "at": number, "step": number, "reset": number,
                "bits": {"enum": [8, 16, 32]}, "rule": {"type": "string"},
            },
            "patternProperties": {"^[^a-z]": {
                "description": "`BIT [RULE]` or `LOW..HIGH [RULE]`",
                "type": ["integer", "string", "null"],
            }},
            "additionalProperties": false,
        }));
        let needs = named(json!({"type": ["integer", "string", "null"]}));
        let extent = object(json!({"start": number, "size": number}));
        let requests = named(object(json!({
            "every": number, "usually": number, "restarted_by": name, "cleared_by": name,
        })));
        let flag = object(json!({
            "within": number, "is": number, "needs": needs, "after": name,
            "unless_read": name, "unless_written": name,
        }));
        let mut inline =
            SchemaSettings::default().with(|it| it.inline_subschemas = true).into_generator();
        let mut schema = object(json!({
            "extends": {"type": ["string", "array"], "items": {"type": "string"}},
            "description": {"type": "string"},
            "core": {"enum": Core::all().map(|core| core.spec().key).collect::<Vec<_>>()},
            "fpu": {"type": "boolean"},
            "double_precision": {"type": "boolean"},
            "secure": {"type": "boolean"},
            "mpu_regions": {"type": "integer", "minimum": 0, "maximum": 16},
            "coprocessors": {"enum": ["rp2350", null]},
            "boot_rom": {"enum": ["rp2040", "rp2350", null]},
            "boot_rom_file": {"type": ["string", "null"]},
            "second_core": object(json!({"outbox": name, "inbox": name, "id": name, "priority": name})),
            "divider": {"type": ["string", "null"]},
            "atomic_aliases": extent,
            "no_dma": {"type": ["array", "null"], "items": {"type": "string"}},
            "dma_from_starts": {"type": "boolean"},
            "flash_controller": {"type": ["string", "null"]},
            "outlast_reset": {"type": ["array", "null"], "items": {"type": "string"}},
            "priority_bits": {"type": "integer", "minimum": 2, "maximum": 8},
            "bit_banding": {"enum": [true, false, "unknown"]},
            "systick_divider": number,
            "dma_share": {"type": ["integer", "null"], "minimum": 0, "maximum": 99},
            "memory": named(object(json!({
                "start": number, "size": number, "alias_of": {"type": "string"},
                "kind": {"enum": ["flash", "ram", "device", "backup", "eeprom", "factory", "external"]},
                "offset": number, "erased": number, "executable": {"type": "boolean"},
            }))),
            "remap": object(json!({
                "alias": {"type": "string"}, "by": {"type": "string"},
                "to": named(json!({"type": ["string", "null"]})),
            })),
            "types": named(registers.clone()),
            "peripherals": named(object(json!({
                "at": number, "size": number, "irq": number,
                "type": {"type": ["string", "null"]}, "registers": registers,
            }))),
            "interrupts": named(json!({"type": ["integer", "null"]})),
            "clocks": named(json!({"type": ["integer", "string", "null"]})),
            "clock_limits": named(json!({"description": "`LOW..HIGH`", "type": ["string", "null"]})),
            "latencies": named(json!({
                "description": "A formula, or a peripheral's flags and formulas",
                "type": ["integer", "string", "object", "null"],
                "properties": {"like": {"type": "string"}, "needs": needs, "requests": requests},
                "patternProperties": {"\\.": flag},
                "additionalProperties": {"type": ["integer", "string", "null"]},
            })),
            "timing": inline.subschema_for::<TimingSpec>(),
        }));
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = "thumbscrew target".into();
        schema
    }
}
