// Writes cpu.pprof and heap.pprof with Go's own profiler.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte

func mix(x uint64) uint64 { return x*6364136223846793005 + 1 }

//go:noinline
func spin() (x uint64) {
	for start := time.Now(); time.Since(start) < 400*time.Millisecond; {
		for i := 0; i < 100000; i++ {
			x = mix(x) ^ x>>7
		}
	}
	return x
}

//go:noinline
func hoard() {
	for i := 0; i < 8; i++ {
		kept = append(kept, make([]byte, 1<<20))
	}
}

func main() {
	runtime.MemProfileRate = 1
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	spin()
	pprof.StopCPUProfile()
	hoard()
	runtime.GC()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
}
