// Functions whose symbols are mangled.
mod shapes {
    #[inline(never)]
    pub fn area(side: usize) -> usize {
        side * side
    }
}

fn main() {
    println!("{}", (0..7).map(shapes::area).sum::<usize>());
}
