//! Properties of loop constructs whose bounds, steps and chunks are at the limits of their types.
//!
//! Each logical iteration runs once, with the right value of the variable, on the team and thread that its
//! schedule names; and `lastprivate` gives the value after the last. The expected values are worked out here,
//! in 128 bits.

use fastrand::Rng;
use rayon::prelude::*;

use crate::common::Scratch;

const TYPES: [(&str, i128, i128); 8] = [
    ("signed char", i8::MIN as i128, i8::MAX as i128),
    ("unsigned char", 0, u8::MAX as i128),
    ("short", i16::MIN as i128, i16::MAX as i128),
    ("unsigned short", 0, u16::MAX as i128),
    ("int", i32::MIN as i128, i32::MAX as i128),
    ("unsigned", 0, u32::MAX as i128),
    ("long", i64::MIN as i128, i64::MAX as i128),
    ("unsigned long", 0, u64::MAX as i128),
];

/// A directive, and a condition on `k`, `team` and `thread` for the iteration `k` that it promises.
const DIRECTIVES: [(&str, &str); 14] = [
    ("parallel for schedule(static, chunk) num_threads(3)", "thread == k / chunk % threads"),
    ("parallel for schedule(static) num_threads(3)", "k == 0 || thread >= seen[k - 1].thread"),
    ("parallel for schedule(dynamic, chunk) num_threads(3)", "thread == seen[k - k % chunk].thread"),
    ("parallel for schedule(guided, chunk)", "1"),
    ("parallel for ordered schedule(static, chunk) num_threads(3)", "thread == k / chunk % threads"),
    ("parallel for simd", "1"),
    ("simd", "1"),
    ("taskloop grainsize(chunk)", "1"),
    ("taskloop num_tasks(chunk)", "1"),
    ("teams distribute dist_schedule(static, chunk) num_teams(3)", "team == k / chunk % teams"),
    ("teams distribute dist_schedule(static) num_teams(3)", "k == 0 || team >= seen[k - 1].team"),
    ("teams distribute parallel for num_teams(2) thread_limit(3)", "1"),
    ("teams distribute parallel for dist_schedule(static, chunk) num_teams(2)", "team == k / chunk % teams"),
    ("teams distribute parallel for schedule(static, chunk) num_teams(2)", "1"),
];

const MOST_TRIPS: i128 = 300;

const PRELUDE: &str = "#include <omp.h>
#include <stdio.h>
typedef struct { int visits, team, teams, thread, threads; } Visit;
static int failures;
#define CHECK(holds) if (!(holds) && failures++ < 9) printf(\"line %d: %s, from line %d\\n\", __LINE__, #holds, line)
";

/// One loop: `for (i = lower; i test bound; i += step)`, or `-=`.
#[derive(Clone, Copy)]
struct Form {
    ty: (&'static str, i128, i128),
    test: &'static str,
    falls: bool,
}

impl Form {
    fn random(random: &mut Rng) -> Self {
        let tests = [("<", false), ("<=", false), (">", true), (">=", true), ("!=", false), ("!=", true)];
        let (test, falls) = tests[random.usize(..tests.len())];
        Self { ty: TYPES[random.usize(..TYPES.len())], test, falls }
    }

    /// A function that runs the loop with the arguments that it is given, and checks it.
    fn function(self, name: &str, random: &mut Rng) -> String {
        let ((directive, promise), ty) = (DIRECTIVES[random.usize(..DIRECTIVES.len())], self.ty.0);
        let (test, sign) = (self.test, if self.falls { '-' } else { '+' });
        let advance = if test == "!=" { format!("i{sign}{sign}") } else { format!("i {sign}= step") };
        let directive = match (random.usize(..4), directive.starts_with("taskloop")) {
            (0, _) => directive.to_owned(),
            (_, true) => format!("target map(seen, i)\n#pragma omp {directive}"),
            (_, false) => format!("target {directive} map(seen)"),
        };
        let place = match promise {
            "1" => "",
            _ => {
                "visit->team = omp_get_team_num(), visit->teams = omp_get_num_teams();
    visit->thread = omp_get_thread_num(), visit->threads = omp_get_num_threads();"
            }
        };
        let shared = if directive.contains("taskloop") { "shared(seen)" } else { "" };
        format!(
            "static void {name}(int line, {ty} lower, {ty} bound, {ty} step, long chunk, long trips, {ty} after) {{
  Visit seen[{MOST_TRIPS} + 1] = {{0}};
  {ty} i;
#pragma omp {directive} lastprivate(i) {shared}
  for (i = lower; i {test} bound; {advance}) {{
    unsigned long moved = {sign}((unsigned long)i - (unsigned long)lower), k = moved / step;
    Visit *visit = &seen[moved % step == 0 && k < trips ? k : {MOST_TRIPS}];
    visit->visits++;
    {place}
  }}
  CHECK(seen[{MOST_TRIPS}].visits == 0);
  CHECK(trips == 0 || i == after);
  for (long k = 0; k < trips; k++) {{
    long team = seen[k].team, teams = seen[k].teams, thread = seen[k].thread, threads = seen[k].threads;
    CHECK(seen[k].visits == 1);
    CHECK({promise});
  }}
}}
"
        )
    }

    /// Arguments with which the sequential loop stays within its type, often only just.
    fn arguments(self, random: &mut Rng) -> String {
        let (_, low, high) = self.ty;
        let range = high - low;
        let trips = [0, 1, 2, 3, random.i128(4..MOST_TRIPS), MOST_TRIPS][random.usize(..6)].min(range);
        let widest = (range / trips.max(1)).min(high);
        let step =
            if self.test == "!=" { 1 } else { [1, widest, random.i128(1..=widest)][random.usize(..3)] };
        let room = range - trips * step;
        let start = [0, room, random.i128(0..=room)][random.usize(..3)];
        // The distances from the start, of the nearest and farthest bounds that give this many trips.
        let (near, far) = match (self.test, trips) {
            ("!=", _) => (trips, trips),
            ("<" | ">", 0) => (-start, 0),
            (_, 0) if start == 0 => return self.arguments(random),
            (_, 0) => (-start, -1),
            ("<" | ">", _) => ((trips - 1) * step + 1, trips * step),
            _ => ((trips - 1) * step, trips * step - 1),
        };
        let distance = [near, far, random.i128(near..=far)][random.usize(..3)];
        let value = |moved: i128| if self.falls { high - start - moved } else { low + start + moved } as u64;
        let chunks = [1, 2, 7, trips.max(1), trips + 1, i32::MAX.into(), 1 << 32, i64::MAX.into()];
        let (lower, bound, after) = (value(0), value(distance), value(trips * step));
        format!(
            "{lower}ul, {bound}ul, {step}ul, {}, {trips}, {after}ul",
            chunks[random.usize(..chunks.len())]
        )
    }
}

fn program(seed: u64) -> String {
    let (mut random, mut functions, mut calls) = (Rng::with_seed(seed), String::new(), String::new());
    for number in 0..24 {
        let (form, name) = (Form::random(&mut random), format!("loop{number}"));
        functions += &form.function(&name, &mut random);
        calls.extend((0..16).map(|_| format!("  {name}(__LINE__, {});\n", form.arguments(&mut random))));
    }
    format!("{PRELUDE}{functions}int main(void) {{\n{calls}  return failures != 0;\n}}\n")
}

#[test]
fn each_iteration_runs_once_where_its_schedule_says() {
    crate::seeds(0..4).into_par_iter().for_each(|seed| {
        let scratch = Scratch::with(&[("a.c", &program(seed))]);
        let level = seed % 2 * 2;
        for device in ["cpu", "vgpu"] {
            let run = "OMP_NUM_THREADS=3 timeout 30 ./a.out";
            scratch
                .check_or_keep(
                    &format!("loops-{seed}"),
                    &format!("ompcc -w -O{level} --offload-device={device} a.c; {run}"),
                )
                .unwrap_or_else(|problem| panic!("{problem}"));
        }
    });
}
