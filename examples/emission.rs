//! Asks which functions and variables go on the device, and why.

use ompcc::device::{Device, DeviceKind, Side};
use ompcc::offload::Reason;
use ompcc::{frontend, offload};

const SOURCE: &str = "
static int square(int x) { return x * x; }
static int cube(int x) { return x * square(x); }
int launch(int x) {
#pragma omp target map(x)
  x = cube(x);
  return x;
}";

fn main() -> ompcc::diagnostics::Result<()> {
    let side = Side::Device(Device::new(DeviceKind::Amdgcn));
    let options = frontend::Options { contents: Some(SOURCE.into()), ..Default::default() };
    let mut unit = frontend::parse("cube.c".as_ref(), &side, &options)?.unit;
    let plan = offload::plan(&mut unit, &side, &offload::Options::default())?;

    for symbol in unit.symbols() {
        let verdict = match plan.on_device.get(&symbol) {
            None => "stays on the host".to_owned(),
            Some(Reason::Declared(_)) => "is declared for the device".to_owned(),
            Some(Reason::UsedByRegion(_, span)) => format!("is used by a region, on line {}", span.line),
            Some(Reason::UsedBy(user, _)) => format!("is used by {}", unit.symbol(*user).name),
        };
        println!("{} {verdict}", unit.symbol(symbol).name);
    }
    assert_eq!(plan.on_device.len(), 2);
    Ok(())
}
