// Command millrace runs NiFi flows. A custom build is a copy of this file that imports further components.
package main

import (
	"os"

	"millrace/cli"
	_ "millrace/components/all"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
