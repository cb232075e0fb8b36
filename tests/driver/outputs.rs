//! Nothing lost and nothing left, under any name.

use std::time::Duration;

use crate::common::Scratch;
use crate::{MAIN, SUM, offload_project};

#[test]
fn a_failed_build_leaves_the_earlier_output_and_nothing_else() {
    let scratch = offload_project();
    scratch.write("broken.c", "int f(void) { return }");
    scratch.write("out", "earlier");
    let before = scratch.listing();
    scratch.refuse("TMPDIR=. ompcc -c broken.c -o out", "broken.c:1:");
    scratch.refuse("TMPDIR=. ompcc main.c -o out", "undefined symbol");
    scratch.refuse("ompcc -c sum.c -o /dev/full", "No space left");
    scratch.refuse("ompcc -c sum.c -o nowhere/out", "cannot write 'nowhere/out'");
    scratch.refuse("trap '' XFSZ; ulimit -f 1; ompcc -c sum.c -o out", "cannot write 'out'");
    assert_eq!((scratch.listing(), scratch.text("out")), (before, "earlier".to_owned()));
}

#[test]
fn a_killed_build_leaves_a_whole_output_or_none() {
    let scratch = offload_project();
    let began = std::time::Instant::now();
    scratch.run("ompcc main.c sum.c");
    let (length, whole, listing): (Duration, _, _) =
        (began.elapsed(), scratch.read("a.out"), scratch.listing());
    for step in 1..=10 {
        let _ = std::fs::remove_file(scratch.path("a.out"));
        let mut build = scratch.command("TMPDIR=. exec ompcc main.c sum.c").spawn().unwrap();
        std::thread::sleep(length * step / 10);
        build.kill().and_then(|()| build.wait()).unwrap();
        assert!(scratch.listing().iter().all(|name| listing.contains(name)), "{:?}", scratch.listing());
        assert!(!scratch.path("a.out").exists() || scratch.read("a.out") == whole);
    }
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let scratch = offload_project();
    scratch.run("ompcc -c sum.c; ar rc libsum.a sum.o; ln -s main.c link; touch header.h");
    for rest in [
        "-c main.c -o ./main.c",
        "-E main.c -o link",
        "main.c sum.o -o sum.o",
        "main.c -L. -lsum -o libsum.a",
        "-c main.c -include header.h -o header.h",
        "-c main.c -MD -MF main.c",
    ] {
        scratch.refuse(&format!("ompcc {rest}"), "would overwrite the input");
    }
    assert_eq!(scratch.text("main.c"), MAIN);
}

#[test]
fn parallel_builds_in_one_folder_do_not_collide() {
    let scratch = offload_project();
    assert_eq!(scratch.run("for i in 1 2 3 4; do ompcc main.c sum.c & done; wait; ./a.out"), "5050\n");
    assert_eq!(scratch.listing(), ["a.out", "hello.c", "main.c", "sum.c"]);
}

#[test]
fn the_same_inputs_give_the_same_bytes_anywhere() {
    let [first, second] = [offload_project(), offload_project()].map(|scratch| {
        scratch.run("ompcc -O2 --offload-device=cpu,amdgcn,nvptx -c $PWD/sum.c");
        scratch.run("ompcc -g -ffile-prefix-map=$PWD=. $PWD/main.c sum.o");
        scratch.run("ompcc --offload-device=vgpu $PWD/main.c $PWD/sum.c -o checked");
        ["sum.o", "a.out", "checked"].map(|name| scratch.read(name))
    });
    assert!(first == second);
}

#[test]
fn a_source_means_the_same_however_it_was_saved() {
    let latin_1 = [b"// caf\xe9\n", SUM.as_bytes()].concat();
    let scratch = offload_project();
    for variant in
        [SUM.replace('\n', "\r\n").into(), format!("\u{feff}{SUM}").into(), SUM.trim_end().into(), latin_1]
    {
        scratch.write("sum.c", variant);
        assert_eq!(scratch.run("ompcc main.c sum.c; ./a.out"), "5050\n");
    }
}

#[test]
fn odd_names_stay_text() {
    let folder = "it's \"$HOME\" \\ größe,;#";
    let scratch = Scratch::with(&[(&format!("{folder}/-a b.c"), SUM), ("main.c", MAIN)]);
    let script = r#"ompcc -g -MD -c "$F/-a b.c" -o "$F/@ o.o"; ar rc "$F/lib$F.a" "$F/@ o.o"
        ompcc main.c -L "$F" -l "$F" -o "$F/$F"; "$F/$F"
        bytes=$(printf 'caf\351'); cp "$F/-a b.c" "$bytes.c"; ompcc main.c "$bytes.c" -o "$bytes"; "./$bytes"
        cd "$F"; ompcc ../main.c -- '-a b.c'; ./a.out"#;
    let quoted = shlex::try_quote(folder).unwrap();
    assert_eq!(scratch.run(&format!("F={quoted}; {script}")), "5050\n".repeat(3));
}

#[test]
fn the_linkers_listings_name_the_real_files() {
    let scratch = offload_project();
    scratch.write("versions", "V1 { global: sum; local: *; };");
    scratch.run("ompcc -c main.c; ompcc main.o sum.c -o 'a b' -Wl,-Map,map,--dependency-file=rule");
    assert!(scratch.text("map").contains("sum.c:(.text)"));
    let rule = scratch.text("rule");
    assert!(rule.starts_with("a\\ b:") && rule.contains(" main.o") && !rule.contains("/proc/"), "{rule}");
    scratch.run("make -q -f rule");

    let library = "ompcc -shared -fPIC sum.c -Wl,--version-script=versions -o libsum.so";
    scratch.run(&format!("{library}; cp libsum.so first; {library}; cmp libsum.so first"));
    assert_eq!(scratch.run("ompcc main.o ./libsum.so; ./a.out"), "5050\n");
    scratch.refuse("ompcc main.o -Wl,-Map=map,--version-script=versions -o libsum.so", "undefined symbol");
    scratch.refuse("ompcc main.c sum.c -Wl,-Map=sum.c", "would overwrite the input");
    scratch.run("cmp libsum.so first; grep -q sum.c map");
}
