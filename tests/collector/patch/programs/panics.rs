// Panics through patched frames in every tenth of 100 calls.

// Debian 12's compiler is too old for std::hint::black_box.
fn black_box(value: u32) -> u32 {
    unsafe { std::ptr::read_volatile(&value) }
}

struct Guard;

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        black_box(0);
    }
}

#[inline(never)]
fn step(round: u32) -> u32 {
    let _guard = Guard;
    if round % 10 == 0 {
        panic!("round {}", round);
    }
    black_box(round)
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let passed = (0..100).filter(|&i| std::panic::catch_unwind(|| step(black_box(i))).is_ok());
    println!("{}", passed.count());
}
