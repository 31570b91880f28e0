// A wheeled base on Fast DDS, which shares no code with horme. Its messages are written field by field from
// the .msg files, and its names, QoS and service follow rmw_fastrtps.
//
// Usage: base DOMAIN_ID NAMESPACE. It keeps to the loopback interface, and prints what it is told to do.
#include <fastcdr/Cdr.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>

#include <chrono>
#include <cmath>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <iostream>
#include <thread>

using namespace eprosima::fastdds::dds;
using eprosima::fastcdr::Cdr;
using std::string;
using std::vector;
namespace rtps = eprosima::fastrtps::rtps;

// A sample is the code that writes or reads its fields.
using Fields = std::function<void(Cdr&)>;

struct Type : TopicDataType {
    explicit Type(const string& name) {
        setName(name.c_str());
        m_typeSize = 4096;
        m_isGetKeyDefined = false;
        auto_fill_type_information(false);
        auto_fill_type_object(false);
    }
    bool serialize(void* fields, rtps::SerializedPayload_t* payload) override {
        eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->max_size);
        Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
        cdr.serialize_encapsulation();
        (*static_cast<Fields*>(fields))(cdr);
        payload->length = cdr.getSerializedDataLength();
        return true;
    }
    bool deserialize(rtps::SerializedPayload_t* payload, void* fields) override {
        eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(payload->data), payload->length);
        Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
        cdr.read_encapsulation();
        (*static_cast<Fields*>(fields))(cdr);
        return true;
    }
    std::function<uint32_t()> getSerializedSizeProvider(void*) override {
        return [this] { return m_typeSize; };
    }
    void* createData() override { return new Fields; }
    void deleteData(void* fields) override { delete static_cast<Fields*>(fields); }
    bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
};

struct Node {
    DomainParticipant* participant;

    explicit Node(int domain) {
        auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
        udp->interfaceWhiteList = {"127.0.0.1"};
        rtps::Locator_t loopback;
        rtps::IPLocator::setIPv4(loopback, 127, 0, 0, 1);
        DomainParticipantQos qos;
        qos.transport().use_builtin_transports = false;
        qos.transport().user_transports = {udp};
        // With a unicast locator and an initial peer of its own, it uses no multicast.
        qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(loopback);
        qos.wire_protocol().builtin.initialPeersList.push_back(loopback);
        participant = DomainParticipantFactory::get_instance()->create_participant(domain, qos);
    }
    Topic* topic(const string& name, const string& type) {
        TypeSupport(new Type(type)).register_type(participant);
        return participant->create_topic(name, type, TOPIC_QOS_DEFAULT);
    }
    template <class Qos>
    static Qos profile(bool reliable) {
        Qos qos;
        qos.reliability().kind = reliable ? RELIABLE_RELIABILITY_QOS : BEST_EFFORT_RELIABILITY_QOS;
        qos.durability().kind = VOLATILE_DURABILITY_QOS;
        qos.history().depth = reliable ? 10 : 5;
        qos.data_sharing().off();
        return qos;
    }
    DataWriter* writer(const string& name, const string& type, bool reliable) {
        auto publisher = participant->create_publisher(PUBLISHER_QOS_DEFAULT);
        return publisher->create_datawriter(topic(name, type), profile<DataWriterQos>(reliable));
    }
    DataReader* reader(const string& name, const string& type) {
        auto subscriber = participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
        return subscriber->create_datareader(topic(name, type), profile<DataReaderQos>(true));
    }
};

void send(DataWriter* writer, Fields fields) { writer->write(&fields); }

bool take(DataReader* reader, SampleInfo& info, Fields fields) {
    return reader->take_next_sample(&fields, &info) == ReturnCode_t::RETCODE_OK && info.valid_data;
}

int main(int, char** arguments) {
    Node node(std::stoi(arguments[1]));
    const string space = arguments[2], topics = "rt" + space;
    auto odometry = node.writer(topics + "/odom", "nav_msgs::msg::dds_::Odometry_", true);
    auto scan = node.writer(topics + "/scan", "sensor_msgs::msg::dds_::LaserScan_", false);
    auto battery = node.writer(topics + "/battery", "sensor_msgs::msg::dds_::BatteryState_", true);
    auto joints = node.writer(topics + "/joint_states", "sensor_msgs::msg::dds_::JointState_", false);
    auto dock = node.writer(topics + "/dock", "geometry_msgs::msg::dds_::PoseStamped_", true);
    auto loads = node.writer(topics + "/loads", "std_msgs::msg::dds_::Float64MultiArray_", true);
    auto mode = node.writer(topics + "/mode", "std_msgs::msg::dds_::String_", true);
    auto drive = node.reader(topics + "/cmd_vel", "geometry_msgs::msg::dds_::Twist_");
    auto lamp = node.reader(topics + "/lamp", "std_msgs::msg::dds_::Bool_");
    auto requests = node.reader("rq" + space + "/resetRequest", "std_srvs::srv::dds_::Trigger_Request_");
    auto replies = node.writer("rr" + space + "/resetReply", "std_srvs::srv::dds_::Trigger_Response_", true);

    const double period = 0.02;
    double x = 5, y = 0, yaw = 0.5, twist[6] = {}, covariance[36] = {};
    bool lit = false;
    std::cout << "ready" << std::endl;
    for (uint32_t tick = 1;; ++tick) {
        SampleInfo info;
        while (take(drive, info, [&](Cdr& cdr) { cdr.deserializeArray(twist, 6); }))
            std::cout << "drive " << twist[0] << " " << twist[5] << std::endl;
        while (take(lamp, info, [&](Cdr& cdr) { cdr >> lit; })) std::cout << "lamp " << lit << std::endl;
        while (take(requests, info, [](Cdr&) {})) {
            x = 1, y = 2, yaw = 0;
            std::cout << "reset" << std::endl;
            rtps::WriteParams about;
            about.related_sample_identity(info.sample_identity);
            Fields reply = [](Cdr& cdr) { cdr << true << string("done"); };
            replies->write(&reply, about);
        }
        x += period * twist[0] * std::cos(yaw), y += period * twist[0] * std::sin(yaw), yaw += period * twist[5];

        auto header = [&](Cdr& cdr) -> Cdr& { return cdr << int32_t(tick) << uint32_t(0) << string("map"); };
        send(odometry, [&](Cdr& cdr) {
            header(cdr) << string("base") << x << y << 0. << 0. << 0. << std::sin(yaw / 2) << std::cos(yaw / 2);
            cdr.serializeArray(covariance, 36).serializeArray(twist, 6).serializeArray(covariance, 36);
        });
        send(scan, [&](Cdr& cdr) {
            vector<float> ranges(360, INFINITY);
            ranges[10] = 1.5, ranges[11] = 2, ranges[100] = NAN, ranges[101] = 0, ranges[200] = -INFINITY;
            header(cdr) << 0.f << 6.27f << 0.0175f << 0.f << 0.02f << 0.125f << 8.f << ranges << vector<float>();
        });
        send(battery, [&](Cdr& cdr) {
            header(cdr) << 12.5f << NAN << -1.f << NAN << NAN << NAN << 0.75f;
            cdr << uint8_t(2) << uint8_t(1) << uint8_t(3) << true << vector<float>{4, 4.5} << vector<float>();
            cdr << string("rear") << string("");
        });
        send(joints, [&](Cdr& cdr) {
            if (tick % 2) header(cdr) << vector<string>{"left", "right"} << vector<double>{0.25, -3};
            else header(cdr) << vector<string>{"right", "left"} << vector<double>{-3, 0.25};
            cdr << vector<double>() << vector<double>();
        });
        send(dock, [&](Cdr& cdr) { header(cdr) << 7. << 8. << 9. << 0. << 0. << 0. << 1.; });
        send(loads, [&](Cdr& cdr) { cdr << uint32_t(0) << uint32_t(0) << vector<double>{1.5, 2.5, 3.5}; });
        send(mode, [&](Cdr& cdr) { cdr << string(lit ? "lit" : "dark"); });
        std::this_thread::sleep_for(std::chrono::duration<double>(period));
    }
}
