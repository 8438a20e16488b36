// Grows and shrinks stacks, is pre-empted in loops, faults, unwinds and starts a child, and says
// whether Go still saw all of it as it should. Each byte of input makes 1,000 calls of handle.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

type shape interface{ area() int }
type square struct{ side int }

//go:noinline
func (s *square) area() int { return s.side }

//go:noinline
func leaf(x int) int { return x*3 + 1 }

//go:noinline
func handle() int { return 1 }

//go:noinline
func descend(depth int, s shape) int {
	if depth > 0 {
		return descend(depth-1, s) + s.area()
	}
	runtime.GC()
	return 0
}

// Only a signal can stop this.
//
//go:noinline
func spin(stop *int32) (sum int) {
	for atomic.LoadInt32(stop) == 0 {
		sum = leaf(sum)
	}
	return
}

// Its first instruction faults.
//
//go:noinline
func load(p *int) int { return *p }

//go:noinline
func fault() (trace string) {
	defer func() {
		recover()
		buffer := make([]byte, 4096)
		trace = string(buffer[:runtime.Stack(buffer, false)])
	}()
	return fmt.Sprint(load(nil))
}

func round() {
	var stop int32
	var group sync.WaitGroup
	go spin(&stop)
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			descend(3000, &square{2})
		}()
	}
	group.Wait()
	atomic.StoreInt32(&stop, 1)
	if trace := fault(); !strings.Contains(trace, "main.load(") {
		panic(trace)
	}
}

func serve() {
	go func() {
		for {
			round()
		}
	}()
	for b := []byte{0}; ; os.Stdout.Write(b) {
		if n, _ := os.Stdin.Read(b); n == 0 {
			return
		}
		for i := 0; i < 1000; i++ {
			handle()
		}
	}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		serve()
		return
	}
	round()
	if len(os.Args) > 1 {
		out, err := exec.Command(os.Args[1], os.Args[2:]...).Output()
		fmt.Println(string(out), err)
	}
}
