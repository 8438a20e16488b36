// Spends its time in C, which calls back into Go, also from a thread of its own.
package main

/*
#include <pthread.h>
#include <time.h>
extern void back(void);
__attribute__((noipa)) static void burn(void) {
	for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
		for (volatile int i = 0; i < 100000; i++) {}
}
__attribute__((noipa)) static void *call_back(void *unused) {
	for (int i = 0; i < 500; i++)
		back();
	return unused;
}
__attribute__((noipa)) static void in_c(void) {
	pthread_t thread;
	pthread_create(&thread, NULL, call_back, NULL);
	call_back(NULL);
	pthread_join(thread, NULL);
	burn();
}
*/
import "C"

//go:noinline
func leaf() int { return 1 }

//export back
func back() { leaf() }

//go:noinline
func crossing() { C.in_c() }

func main() {
	crossing()
	crossing()
}
