// SPDX-License-Identifier: GPL-2.0-only
import org.apache.commons.configuration2.PropertiesConfiguration;
import org.apache.commons.configuration2.io.FileHandler;

class Use {
	public static void main(String[] words) throws Exception {
		PropertiesConfiguration config = new PropertiesConfiguration();

		config.setProperty("value", words[0]);
		new FileHandler(config).save(new java.io.File("data"));
	}
}
