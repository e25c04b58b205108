// SPDX-License-Identifier: GPL-2.0-only
#include <libconfig.h>

int main(int argc, char **argv)
{
	config_t config;

	config_init(&config);
	config_setting_set_string(
		config_setting_add(config_root_setting(&config), "value",
				   CONFIG_TYPE_STRING),
		argv[1]);
	return !config_write_file(&config, "data");
}
