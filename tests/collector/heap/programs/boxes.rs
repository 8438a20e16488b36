// Rust's default allocator: 100 boxes of 24 bytes are leaked, and a vector grows twice.
use std::hint::black_box;

#[no_mangle]
#[inline(never)]
fn leaks() {
    for i in 0..100u64 {
        black_box(Box::leak(Box::new([i; 3])));
    }
}

#[no_mangle]
#[inline(never)]
fn grows() {
    let mut bytes: Vec<u8> = black_box(vec![0; 100]);
    bytes.reserve_exact(900);
    black_box(&bytes);
}

fn main() {
    leaks();
    grows();
}
