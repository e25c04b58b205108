// SPDX-License-Identifier: GPL-2.0-only
package main

import (
	"os"

	"gopkg.in/ini.v1"
)

func main() {
	config := ini.Empty()
	config.Section("").Key("value").SetValue(os.Args[1])
	if err := config.SaveTo("data"); err != nil {
		panic(err)
	}
}
