package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;

/** Route, neighbour and link queries. Source: {@code linux/rtnetlink.h} and the headers that it includes. */
final class NetlinkAbi {
    static final int AF_INET = 2;
    static final int AF_INET6 = 10;
    static final int AF_NETLINK = 16;
    static final int SOCK_RAW = 3;
    static final int NETLINK_ROUTE = 0;
    static final int NLM_F_REQUEST = 1;
    static final int NLMSG_ERROR = 2;
    static final int NLA_ALIGNTO = 4;
    static final int NLA_F_NESTED = 0x8000;
    static final int RTM_GETLINK = 18;
    static final int RTM_GETROUTE = 26;
    static final int RTM_GETNEIGH = 30;
    static final int RTN_LOCAL = 2;
    static final int RTA_DST = 1;
    static final int RTA_SRC = 2;
    static final int RTA_OIF = 4;
    static final int RTA_GATEWAY = 5;
    static final int NDA_DST = 1;
    static final int NDA_LLADDR = 2;
    static final int IFLA_ADDRESS = 1;
    static final int IFLA_LINKINFO = 18;
    static final int IFLA_INFO_KIND = 1;
    static final int IFLA_INFO_DATA = 2;
    static final int IFLA_VLAN_ID = 1;

    private NetlinkAbi() {
    }

    interface Header {
        Struct STRUCT = new Struct("nlmsghdr", 16);
        Field LENGTH = STRUCT.u32("nlmsg_len", 0);
        Field TYPE = STRUCT.u16("nlmsg_type", 4);
        Field FLAGS = STRUCT.u16("nlmsg_flags", 6);
    }

    interface Attribute {
        Struct STRUCT = new Struct("rtattr", 4);
        Field LENGTH = STRUCT.u16("rta_len", 0);
        Field TYPE = STRUCT.u16("rta_type", 2);
    }

    interface Route {
        Struct STRUCT = new Struct("rtmsg", 12);
        Field FAMILY = STRUCT.u8("rtm_family", 0);
        Field DESTINATION_BITS = STRUCT.u8("rtm_dst_len", 1);
        Field SOURCE_BITS = STRUCT.u8("rtm_src_len", 2);
        Field TYPE = STRUCT.u8("rtm_type", 7);
    }

    interface Neighbour {
        Struct STRUCT = new Struct("ndmsg", 12);
        Field FAMILY = STRUCT.u8("ndm_family", 0);
        Field INTERFACE = STRUCT.u32("ndm_ifindex", 4);
    }

    interface Link {
        Struct STRUCT = new Struct("ifinfomsg", 16);
        Field INTERFACE = STRUCT.u32("ifi_index", 4);
    }
}
