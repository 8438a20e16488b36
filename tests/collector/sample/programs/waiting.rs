// The main thread waits for a Mutex while another thread sleeps with it.
use std::sync::{Barrier, Mutex};
use std::{thread, time::Duration};

static LEDGER: Mutex<u32> = Mutex::new(0);
static TAKEN: Barrier = Barrier::new(2);

#[inline(never)]
fn deposit() {
    *LEDGER.lock().unwrap() += 1;
}

fn main() {
    let other = thread::spawn(|| {
        let _held = LEDGER.lock().unwrap();
        TAKEN.wait();
        thread::sleep(Duration::from_millis(100));
    });
    TAKEN.wait();
    deposit();
    other.join().unwrap();
}
