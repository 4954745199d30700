/* The least that listing QPs can cost: dumps the first device's with 32 KiB reads, and discards. */
#include <err.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdalign.h>

int main(void)
{
	static alignas(struct nlmsghdr) char buffer[32 * 1024];
	struct mnl_socket *socket = mnl_socket_open(NETLINK_RDMA);
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int result = MNL_CB_OK;

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_QP_GET);
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, 0);
	if (!socket || mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		err(1, "cannot ask");
	while (result == MNL_CB_OK) {
		const ssize_t length = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

		result = length < 0 ? MNL_CB_ERROR :
				      mnl_cb_run(buffer, (size_t)length, 0, 0, NULL, NULL);
	}
	if (result == MNL_CB_ERROR)
		err(1, "cannot dump");
	return 0;
}
