#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>

#include <ingot/array/array.hpp>
#include <ingot/mpi/library.hpp>
#include <ingot/mpi/parcel.hpp>
#include <ingot/mpi/reduction.hpp>
#include <ingot/runtime/queue.hpp>

namespace ingot::mpi {

// Far from the real ranks, so that a stray `rank() - 1` is refused and not taken for one of them.

/// In place of a rank: the transfer does nothing.
inline constexpr int nobody = INT_MIN;
/// In place of the sender: whichever comes first.
inline constexpr int anyone = INT_MAX;

/// Processes that exchange arrays, of any strides, on any device. A call follows the work queued
/// on its arrays, blocks until its part is done, and precedes the work queued after it. Bad
/// arguments are an `Error`. A failed kernel that a call comes upon ends the job.
class Communicator {
 public:
  /// All of `ranks` call this together. Its messages never mix with those sent on `ranks`.
  explicit Communicator(MPI_Comm ranks = MPI_COMM_WORLD) {
    detail::require_mpi();
    if (ranks == MPI_COMM_NULL) throw Error("cannot make a Communicator of MPI_COMM_NULL");
    detail::check_mpi(MPI_Comm_dup(ranks, &handle_), "make a Communicator");
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &size_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() {
    if (detail::mpi_is_running()) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] MPI_Comm native_handle() const { return handle_; }

  /// Sends the elements in row-major order. It may block until they are received.
  template <class T, int N>
  void send(const Array<T, N>& array, int to, int tag = 0) const {
    check_other("send to", to, tag);
    if (to == nobody) return;
    const detail::Parcel parcel(array, {.reads = true});
    parcel.await();
    MPI_Request request = start_sending(parcel, to, tag);
    detail::check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE), "send");
  }

  /// Returns the sender. A message of another size is an `Error`, and can still be received.
  template <class T, int N>
  int receive(const Array<T, N>& array, int from, int tag = 0) const {
    static_assert(!std::is_const_v<T>, "receive: the elements are const");
    check_other("receive from", from == anyone ? nobody : from, tag);
    if (from == nobody) return nobody;
    const detail::Parcel parcel(array, {.writes = true});
    parcel.await();
    return take(parcel, from, tag);
  }

  /// Both at once, so that ranks in a ring cannot block each other. The arrays may overlap.
  template <class T, int N, class U, int M>
  void send_receive(const Array<T, N>& out, int to, const Array<U, M>& in, int from,
                    int tag = 0) const {
    static_assert(!std::is_const_v<U>, "send_receive: the elements to receive into are const");
    check_peer("send to", to, tag);
    check_peer("receive from", from, tag);
    const auto begin = [](const auto& a) { return reinterpret_cast<std::uintptr_t>(a.data()); };
    const auto end = [&](const auto& a) { return begin(a) + (a.size() * sizeof(*a.data())); };
    // A strided array is packed in any case, so only contiguous ones can collide.
    const bool overlap = begin(out) < end(in) && begin(in) < end(out);
    exchange(std::array{Leg<T, N>{{out, {.reads = true, .apart = overlap}}, to, tag}},
             std::array{Leg<U, M>{{in, {.writes = true}}, from, tag}});
  }

  /// Gives every rank the elements of `root`.
  template <class T, int N>
  void broadcast(const Array<T, N>& array, int root = 0) const {
    static_assert(!std::is_const_v<T>, "broadcast: the elements are const");
    const detail::Parcel parcel(array, {.reads = rank_ == root, .writes = rank_ != root});
    parcel.await();
    check_agreement("broadcast", parcel.bytes(), root);
    check_rank("broadcast from", root);
    const auto transfer = [&](int count, MPI_Datatype type) {
      return MPI_Bcast(parcel.data(), count, type, root, handle_);
    };
    detail::check_mpi(detail::as_mpi_bytes(parcel.bytes(), transfer), "broadcast");
    if (rank_ != root) parcel.unpack();
  }

  /// Replaces each element by the sum of all ranks' elements there, or their combination by `op`,
  /// such as `Maximum{}`. It is associative, runs on the host, and gets the lower ranks' value
  /// first.
  template <class T, int N, class Op = detail::Add>
  void all_reduce(const Array<T, N>& array, Op op = {}) const {
    static_assert(!std::is_const_v<T>, "all_reduce: the elements are const");
    const detail::Parcel parcel(array, {.reads = true, .writes = true, .on_host = true});
    parcel.await();
    check_agreement("all-reduce", parcel.bytes(), 0);
    detail::MpiReduction<T, Op>(op).run(static_cast<T*>(parcel.data()), array.size(), handle_);
    parcel.unpack();
  }

  /// The combination of one value from each rank.
  template <class T, class Op = detail::Add>
    requires(std::is_trivially_copyable_v<T> && !detail::ArrayOrView<T>)
  [[nodiscard]] T all_reduce(T value, Op op = {}) const {
    detail::MpiReduction<T, Op>(op).run(&value, 1, handle_);
    return value;
  }

  /// Returns once every rank has called it, with its thread's queue finished.
  void barrier() const {
    detail::wait_or_end_job(synchronize);
    detail::check_mpi(MPI_Barrier(handle_), "wait at a barrier");
  }

 private:
  template <int>
  friend class Grid;

  /// One message of an exchange.
  template <class T, int N>
  struct Leg {
    detail::Parcel<T, N> parcel;
    int peer;
    int tag;
  };

  void check_rank(const char* action, int rank) const {
    if (rank >= 0 && rank < size_) return;
    throw Error(std::string("cannot ") + action + " rank " + std::to_string(rank) +
                ": the ranks are 0 to " + std::to_string(size_ - 1));
  }

  void check_peer(const char* action, int peer, int tag) const {
    constexpr int highest_portable_tag = 32767;
    if (peer != nobody) check_rank(action, peer);
    if (tag < 0 || tag > highest_portable_tag) {
      throw Error("cannot use the tag " + std::to_string(tag) + ": tags are 0 to 32767");
    }
  }

  void check_other(const char* action, int peer, int tag) const {
    check_peer(action, peer, tag);
    if (peer != rank_) return;
    throw Error(std::string("cannot ") + action + " rank " + std::to_string(peer) +
                ", which is this one: it would wait for itself. Use send_receive or copy.");
  }

  /// Throws on every rank if they differ, which MPI would answer with a hang or wrong values.
  void check_agreement(const char* action, std::size_t bytes, Index root) const {
    const auto size = static_cast<Index>(bytes);
    std::array<Index, 4> most{size, -size, root, -root};
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, most.data(), 4, MPI_INT64_T, MPI_MAX, handle_),
                      action);
    const auto require_same = [&](const char* what, Index least, Index greatest) {
      if (least == greatest) return;
      throw Error(std::string("cannot ") + action + ": " + what + " must be the same on all " +
                  "ranks, but is from " + std::to_string(least) + " to " +
                  std::to_string(greatest));
    };
    require_same("the array's size in bytes", -most[1], most[0]);
    require_same("the root", -most[3], most[2]);
  }

  template <class T, int N>
  MPI_Request start_sending(const detail::Parcel<T, N>& parcel, int to, int tag) const {
    MPI_Request request = MPI_REQUEST_NULL;
    if (to == nobody) return request;
    const auto transfer = [&](int count, MPI_Datatype type) {
      return MPI_Isend(parcel.data(), count, type, to, tag, handle_, &request);
    };
    detail::check_mpi(detail::as_mpi_bytes(parcel.bytes(), transfer), "send");
    return request;
  }

  template <class T, int N>
  int take(const detail::Parcel<T, N>& parcel, int from, int tag) const {
    if (from == nobody) return nobody;
    MPI_Status next;
    detail::check_mpi(MPI_Probe(from == anyone ? MPI_ANY_SOURCE : from, tag, handle_, &next),
                      "receive");
    MPI_Count bytes = 0;
    MPI_Get_elements_x(&next, MPI_BYTE, &bytes);
    if (static_cast<std::size_t>(bytes) != parcel.bytes()) {
      throw Error("cannot receive " + std::to_string(bytes) + " bytes from rank " +
                  std::to_string(next.MPI_SOURCE) + " into an array of " +
                  std::to_string(parcel.bytes()) + " bytes: the sizes must match");
    }
    const auto transfer = [&](int count, MPI_Datatype type) {
      return MPI_Recv(parcel.data(), count, type, next.MPI_SOURCE, tag, handle_, MPI_STATUS_IGNORE);
    };
    detail::check_mpi(detail::as_mpi_bytes(parcel.bytes(), transfer), "receive");
    parcel.unpack();
    return next.MPI_SOURCE;
  }

  /// Starts every send before it waits for any message.
  template <class Out, class In, std::size_t count>
  void exchange(const std::array<Out, count>& outgoing,
                const std::array<In, count>& incoming) const {
    for (const Out& leg : outgoing) leg.parcel.await();
    for (const In& leg : incoming) leg.parcel.await();
    try {
      std::array<MPI_Request, count> sends{};
      for (std::size_t i = 0; i < count; ++i) {
        sends[i] = start_sending(outgoing[i].parcel, outgoing[i].peer, outgoing[i].tag);
      }
      for (const In& leg : incoming) take(leg.parcel, leg.peer, leg.tag);
      detail::check_mpi(MPI_Waitall(count, sends.data(), MPI_STATUSES_IGNORE), "send");
    } catch (const std::exception& error) {
      detail::end_job(error.what());  // A send that has started cannot be called back.
    }
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace ingot::mpi
