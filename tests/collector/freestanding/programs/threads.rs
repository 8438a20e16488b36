// Two threads each call `leaf` 1,000 times, and then panic.
#[inline(never)]
#[no_mangle]
fn leaf(x: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&x) + 1 }
}

fn main() {
    std::panic::set_hook(Box::new(|_| ()));
    let work = || assert_eq!((0..1000).fold(0, |x, _| leaf(x)), 0);
    let threads = [std::thread::spawn(work), std::thread::spawn(work)];
    println!("{}", threads.map(|thread| thread.join().is_err()) == [true, true]);
}
