// SPDX-License-Identifier: GPL-2.0-only
require('jsonfile').writeFileSync('data', { value: process.argv[2] });
