// SPDX-License-Identifier: GPL-2.0-only
require('write-file-atomic').sync('data', process.argv[2]);
