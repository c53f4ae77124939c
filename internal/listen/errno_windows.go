package listen

import "golang.org/x/sys/windows"

const errInUse = windows.WSAEADDRINUSE
