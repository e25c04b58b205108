// SPDX-License-Identifier: GPL-2.0-only
package main

import (
	"os"

	"github.com/google/renameio"
)

func main() {
	if err := renameio.WriteFile("data", []byte(os.Args[1]), 0o644); err != nil {
		panic(err)
	}
}
