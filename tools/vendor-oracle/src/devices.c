/* The devices the stand-in kernel can pretend to drive, and their adjustable values. */
#include "oracle.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct device devices[] = {
	{ "mlx4", &mlx4, 0x15b3, 0x1003, 4, false,
	  { { "ethernet", 0 }, { "hw_ver", 0 }, { "max_qp_wr", 16351 }, { "max_sge", 32 },
	    { "cqe_size", 64 }, { "bf_reg_size", 512 } } },
	{ "mlx5", &mlx5, 0x15b3, 0x1017, 1, false,
	  { { "ethernet", 0 }, { "hw_ver", 0 }, { "max_qp_wr", 32768 }, { "max_sge", 30 },
	    { "cqe_version", 1 }, { "bf_reg_size", 512 }, { "cqe_size", 64, "MLX5_CQE_SIZE" },
	    { "scatter_to_cqe", 1, "MLX5_SCATTER_TO_CQE" }, { "shut_up_bf", 0, "MLX5_SHUT_UP_BF" } } },
	/* hns tells the chips apart by hw_ver: PCI revision 0x21 is 0x100, revision 0x30 is 0x130. */
	{ "hip08", &hns, 0x19e5, 0xa222, 1, false,
	  { { "ethernet", 1 }, { "hw_ver", 0x100 }, { "max_qp_wr", 32768 }, { "max_sge", 64 },
	    { "cqe_size", 32 }, { "cq_flags", 0x1 }, { "qp_flags", 0x3 }, { "config", 0 },
	    { "max_inline_data", 32 }, { "srq_flags", 0x1 } } },
	/* Direct WQE (qp_flags 0x20) is off: on x86-64 the driver overruns that page and crashes. */
	{ "hip09", &hns, 0x19e5, 0xa228, 1, false,
	  { { "ethernet", 1 }, { "hw_ver", 0x130 }, { "max_qp_wr", 32768 }, { "max_sge", 64 },
	    { "cqe_size", 64 }, { "cq_flags", 0x1 }, { "qp_flags", 0x3 }, { "config", 0 },
	    { "max_inline_data", 1024 }, { "srq_flags", 0x1 } } },
	{ "qedr", &qedr, 0x1077, 0x8070, 8, false,
	  { { "ethernet", 1 }, { "hw_ver", 0 }, { "max_qp_wr", 32767 }, { "max_sge", 4 },
	    { "dpm_flags", 0x1b }, { "linux_sges", 0 } } },
	{ "qedr-iwarp", &qedr, 0x1077, 0x8070, 8, true,
	  { { "ethernet", 1 }, { "hw_ver", 0 }, { "max_qp_wr", 32767 }, { "max_sge", 4 },
	    { "dpm_flags", 0x14 }, { "linux_sges", 0 } } },
};

struct device *device;

uint64_t knob(const char *name)
{
	for (const struct knob *k = device->knobs; k->name; k++)
		if (!strcmp(k->name, name))
			return k->value;
	fail("%s has no knob %s", device->name, name);
}

static void set_knob(struct knob *k, struct words *settings)
{
	const char *inherited = k->variable ? getenv(k->variable) : NULL;
	char text[24];

	k->value = take_number(settings, k->name, inherited ? parse_number(inherited) : k->value);
	snprintf(text, sizeof text, "%" PRIu64, k->value);
	if (k->variable)
		setenv(k->variable, text, 1);
}

/* Prints the choice in a form that can be given back as a command line. */
void choose_device(const char *name, char **settings)
{
	struct words words = { 0 };

	for (size_t i = 0; i < COUNT_OF(devices); i++)
		if (!strcmp(devices[i].name, name))
			device = &devices[i];
	if (!device)
		fail("unknown device %s; try mlx4, mlx5, hip08, hip09, qedr or qedr-iwarp", name);
	while (*settings && words.count < COUNT_OF(words.word))
		words.word[words.count++] = *settings++;
	for (struct knob *k = device->knobs; k->name; k++)
		set_knob(k, &words);
	expect_end(&words);

	trace("device %s", name);
	for (const struct knob *k = device->knobs; k->name; k++)
		trace(" %s=%#" PRIx64, k->name, k->value);
	trace("\n");
}
