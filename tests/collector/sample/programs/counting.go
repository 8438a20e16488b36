// Works in a goroutine for a fixed number of steps.
package main

//go:noinline
func churn(x uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func worker(done chan uint64) {
	var x uint64
	for i := 0; i < 300; i++ {
		x = churn(x)
	}
	done <- x
}

func main() {
	done := make(chan uint64)
	go worker(done)
	<-done
}
