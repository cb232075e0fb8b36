//! Damaged inputs give an error and status 1, never a crash or a hang.

use rayon::prelude::*;

use crate::common::Scratch;
use crate::offload_project;

/// Some damage is harmless, so the command may also succeed.
#[track_caller]
fn survives(scratch: &Scratch, command: &str, case: &str) {
    let outcome = scratch.attempt(command);
    let refused = outcome.status.and_then(|status| status.code()) == Some(1) && outcome.err.contains("error");
    let is_fine = outcome.succeeded() || refused && !outcome.err.contains("internal error");
    assert!(is_fine, "{case}: {}\n{}", outcome.ending(), outcome.err);
}

/// Alternately cut short, and with a few bytes changed.
fn damaged(original: &[u8], seed: u64, replacements: &[u8]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes = original.to_vec();
    if seed.is_multiple_of(2) {
        bytes.truncate(random.usize(..bytes.len()));
    }
    for _ in 0..seed % 2 * 3 {
        bytes[random.usize(..original.len())] = *random.choice(replacements).unwrap();
    }
    bytes
}

/// `OMPCC_FUZZ_CASES` asks for a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("OMPCC_FUZZ_CASES").map_or(30, |count| count.parse().unwrap())
}

#[test]
fn damaged_fixtures() {
    let pattern = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures-c/**/*.c");
    let fixtures: Vec<_> = glob::glob(pattern).unwrap().flatten().collect();
    let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/fixtures-c");
    seeds().into_par_iter().for_each(|seed| {
        let fixture = &fixtures[fastrand::Rng::with_seed(!seed).usize(..fixtures.len())];
        let scratch = Scratch::with(&[]);
        scratch.write("a.c", damaged(&std::fs::read(fixture).unwrap(), seed, b" \n\0\xff(){}:,;#*&-01in"));
        let (folder, device) =
            (fixture.parent().unwrap().display(), ["cpu", "amdgcn", "vgpu"][seed as usize % 3]);
        let command = format!("ompcc -w --verify '{include}' '-I{folder}' --offload-device={device} -c a.c");
        survives(&scratch, &command, &format!("{}, seed {seed}", fixture.display()));
    });
}

#[test]
fn damaged_response_files() {
    let scratch = offload_project();
    scratch.write("inner", "-O2 '-DA=\"b c\"'\r\n-Wall");
    for seed in seeds() {
        let flags =
            b"@inner -fsyntax-only --offload-arch=gfx90a,sm_80 -Wp,-DB,-UC -x c \"sum.c\" -I a\\ b -std=c11";
        scratch.write("flags", damaged(flags, seed, b" \n\0\xff'\"\\@-=,"));
        survives(&scratch, "ompcc @flags", &format!("seed {seed}"));
    }
}

#[test]
fn damaged_objects_and_archives() {
    let scratch = offload_project();
    scratch.run("ompcc -c sum.c main.c; ar rc libsum.a sum.o");
    for name in ["sum.o", "libsum.a"] {
        let original = scratch.read(name);
        for seed in seeds() {
            scratch.write("damaged", damaged(&original, seed, b"\0\x01\x7f\x80\xff"));
            survives(&scratch, "ompcc main.o damaged", &format!("{name}, seed {seed}"));
        }
    }
}

#[test]
fn damaged_device_code_is_named() {
    let scratch = offload_project();
    scratch.run("ompcc -c sum.c");
    let mut object = scratch.read("sum.o");
    let bitcode = object.windows(4).position(|bytes| bytes == b"BC\xc0\xde").unwrap();
    object[bitcode + 100] ^= 1;
    scratch.write("sum.o", object);
    scratch.refuse("ar rc lib.a sum.o; ompcc main.c lib.a", "'lib.a(sum.o)': its device code is damaged");
}

#[test]
fn bad_response_files() {
    let scratch = Scratch::with(&[("loop", "@loop @loop"), ("binary", "a\0b"), ("open", "'-DA=\\")]);
    scratch.refuse("ompcc @loop", "without end");
    scratch.refuse("ompcc @binary", "not text");
    scratch.refuse("ompcc @missing", "'missing'");
    scratch.refuse("ompcc @open", "no input files");
}

#[test]
fn errors_inside_llvm_are_errors() {
    let bad_instruction = "void f(void) { __asm__(\"nonsense\"); }";
    let too_many_registers = format!("void f(void) {{ __asm__(\"\" :: {}); }}", ["\"r\"(1)"; 17].join(","));
    let scratch = Scratch::with(&[("a.c", bad_instruction), ("b.c", &too_many_registers)]);
    scratch.refuse("ompcc -c a.c", "nonsense");
    scratch.refuse("ompcc -O2 -c b.c", "b.c: inline assembly requires more registers");
}

#[test]
fn a_cap_on_address_space_leaves_room_to_build() {
    let scratch = offload_project();
    for kilobytes in [1_000_000, 1_600_000, 4_000_000] {
        scratch.run(&format!("ulimit -v {kilobytes}; ompcc -O2 main.c sum.c"));
    }
}
