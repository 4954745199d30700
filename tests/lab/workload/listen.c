/* A listening cm_id that never accepts. */
#include "workload.h"

#include <netinet/in.h>
#include <rdma/rdma_cma.h>
#include <string.h>

/* Listens on the device's address, or on the wildcard if dev is NULL. */
void listen_on(const struct device *dev, unsigned int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;

	/* The address is the tail of an IPv4-mapped GID. */
	if (dev)
		memcpy(&address.sin_addr, &dev->gid.raw[12], sizeof(address.sin_addr));

	channel = must(rdma_create_event_channel(), "open the connection manager");
	check(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), "create a cm_id");
	check(rdma_bind_addr(id, (struct sockaddr *)&address), "bind");
	check(rdma_listen(id, 1), "listen");
}
