// Sorts, looks up and encodes records, through the standard library's closures and interfaces.
package main

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"sort"
	"strconv"
)

type record struct {
	Name string
	Rank int
}

func main() {
	size := 0
	for round := 0; round < 12; round++ {
		records, ranks := make([]record, 100000), map[string]int{}
		for i := range records {
			records[i] = record{strconv.Itoa(rand.Int()), i}
			ranks[records[i].Name] = i
		}
		sort.Slice(records, func(a, b int) bool { return records[a].Name < records[b].Name })
		text, _ := json.Marshal(records)
		size += len(text) + len(ranks)
	}
	fmt.Println(size > 0)
}
